"""Noticing the first start of each piece of Python code in this thread."""

import contextlib
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

_TESTED = sys.implementation.name == "cpython" and sys.version_info < (3, 15)
_TOOL = 4  # One of the two numbers that Python has assigned to no kind of tool.
_monitoring: Any = getattr(sys, "monitoring", None)


def obstacle() -> str | None:
    if not _TESTED:
        return "the direct level has not been tested on this Python"
    # Numbers 0 and 1 are for debuggers and coverage. A profiler is not in the way.
    if sys.gettrace() or (_monitoring and any(map(_monitoring.get_tool, (0, 1, _TOOL)))):
        return "a debugger or a coverage tool is active"
    return None


class CodeMonitor:
    def __init__(self, on_first_start: Callable[[FrameType], None], never_counts: Callable[[CodeType], bool]) -> None:
        """never_counts: for code that starts during a pause, whether a later start of it may go unnoticed too."""
        self._on_first_start, self._never_counts = on_first_start, never_counts
        self._thread = threading.get_ident()
        self._seen: dict[int, CodeType] = {}  # By id, since equal code of two modules has different globals.
        self._is_listening = self._keeps_output = False
        self.was_displaced = False
        seen = self._seen

        def trace(frame: FrameType, event: str, argument: Any) -> None:
            if id(frame.f_code) not in seen and self._is_listening:
                self._note_a_start(frame)

        self._trace = trace

    def is_recording(self) -> bool:
        """Whether what runs now is part of the trace."""
        return self._is_listening and threading.get_ident() == self._thread

    def records_output(self) -> bool:
        return (self._is_listening or self._keeps_output) and threading.get_ident() == self._thread

    def _note_a_start(self, frame: FrameType) -> None:
        self._seen[id(frame.f_code)] = frame.f_code
        self._is_listening = False
        try:
            self._on_first_start(frame)
        finally:
            self._is_listening = True

    def _monitor(self, code: CodeType, offset: int) -> Any:
        if id(code) not in self._seen:
            if self._is_listening and threading.get_ident() == self._thread:
                self._note_a_start(sys._getframe(1))
            elif not self._never_counts(code):
                return None
        return _monitoring.DISABLE

    def _listen(self, is_on: bool) -> None:
        self._is_listening = is_on
        if _monitoring:
            return
        if sys.gettrace() is (None if is_on else self._trace):
            sys.settrace(self._trace if is_on else None)
        else:  # A debugger has come in, and stays.
            self.was_displaced = True

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        if _monitoring:
            _monitoring.use_tool_id(_TOOL, "cutlass-dsl-fixed")
            _monitoring.register_callback(_TOOL, _monitoring.events.PY_START, self._monitor)
            _monitoring.set_events(_TOOL, _monitoring.events.PY_START)
            _monitoring.restart_events()
        # A collection runs code that is no part of the trace: finalizers, and callbacks such as JAX's.
        was_collecting = gc.isenabled()
        gc.disable()
        self._listen(True)
        try:
            yield
        finally:
            self.stop_but_for_output()
            if was_collecting:
                gc.enable()
            self._keeps_output = False
            if _monitoring:
                _monitoring.set_events(_TOOL, 0)
                _monitoring.register_callback(_TOOL, _monitoring.events.PY_START, None)
                _monitoring.free_tool_id(_TOOL)

    def stop_but_for_output(self) -> None:
        if self._is_listening:
            self._listen(False)
            self._keeps_output = True

    @contextlib.contextmanager
    def paused(self, *, keeps_output: bool = False) -> Iterator[None]:
        if threading.get_ident() != self._thread:
            yield
            return
        was_listening, kept_output = self._is_listening, self._keeps_output
        self._keeps_output = keeps_output and self.records_output()
        if was_listening:
            self._listen(False)
        try:
            yield
        finally:
            self._keeps_output = kept_output
            if was_listening:
                self._listen(True)
