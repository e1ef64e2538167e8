"""Make sure that Ctrl-C and SIGTERM stop a build.

Python drops the exception of a signal's handler if it is raised in a `__del__`, a callback or a fork's hook. So it is
remembered here, and raised again.
"""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class _ThreadState(threading.local):
    raised: BaseException | None = None
    is_deferring = False


_state = _ThreadState()


def raise_if_stopped() -> None:
    if _state.raised:
        raise _state.raised


@contextlib.contextmanager
def stops_remembered() -> Iterator[None]:
    """The program's own handlers still run, and decide whether it stops."""
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {number: each for number in STOP_SIGNALS if is_main and callable(each := signal.getsignal(number))}

    def remember(number: int, frame: FrameType | None) -> None:
        try:
            handlers[signal.Signals(number)](number, frame)
        except BaseException as error:
            _state.raised = error
            if not _state.is_deferring:
                raise

    try:
        for number in handlers:
            signal.signal(number, remember)
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is remember:
                signal.signal(number, handler)
        raised, _state.raised = _state.raised, None
        if raised:
            raise raised


@contextlib.contextmanager
def stops_deferred() -> Iterator[None]:
    """For a short step that must not be left half done."""
    _state.is_deferring = True
    try:
        yield
    finally:
        _state.is_deferring = False
