"""Turns what a trace asks of modules, of the import system and of the environment into steps of its record."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from ...upstream import ownership
from . import reads, steps, trace_output
from .code_monitor import CodeMonitor

if TYPE_CHECKING:
    from .recorder import Recorder

# What Python and the DSL ask of any module, to import it or to find its source.
_OF_EVERY_MODULE = {f"__{each}__" for each in ("name", "file", "spec", "loader", "path", "package", "cached", "dict")}


class Listeners:
    def __init__(self, recorder: "Recorder", monitor: CodeMonitor, hooks: contextlib.ExitStack) -> None:
        """hooks: it is closed when the trace ends."""
        self._recorder, self._monitor, self._hooks = recorder, monitor, hooks
        self.modules: list[ModuleType] = []
        self._watches_imports = False

    def _counts(self) -> bool:
        return self._monitor.is_recording() and not self._recorder.refusal

    def watch_the_module(self, module: ModuleType, number: int) -> None:
        """number: its number in the fingerprint."""
        recorder, members = self._recorder, vars(module)
        origin = ownership.of_namespace(members)

        def on_attribute(frame: FrameType, name: str | None) -> None:
            if (steps.ATTRIBUTE, number, name) in recorder.taken or not self._counts():
                return
            # The DSL and Python use the libraries for themselves.
            if (origin is ownership.LIBRARY or name in _OF_EVERY_MODULE) and not runs_the_users_code(frame):
                return
            if module is warnings and name not in frame.f_code.co_names:  # The native `warn` asks for the filters.
                return
            if name is None or name == "__dict__":
                recorder.refusal = f"it lists or changes the module {members.get('__name__')}"
            elif module is not sys or name not in trace_output.STREAMS:
                with recorder.refusing():
                    recorder.take(steps.ATTRIBUTE, number, name)
            elif {"buffer", "fileno"} & {*frame.f_code.co_names}:
                recorder.refusal = f"it goes round sys.{name}"

        if origin is not ownership.DSL:  # What others have changed in those is in the key from the start.
            self._hooks.enter_context(reads.of_a_module(module, on_attribute))
            self.modules.append(module)

    def watch_the_environment(self) -> None:
        self._hooks.enter_context(reads.of_the_environment(self._on_variable))

    def _on_variable(self, frame: Any, name: str | None) -> None:
        if not self._counts():
            return
        with self._recorder.refusing():
            while frame.f_back and ownership.of_file(frame.f_code.co_filename) is ownership.LIBRARY:
                frame = frame.f_back
            # What our own fixes read is covered by the target and by the facts of the GPU.
            if ownership.is_ours(frame.f_code.co_filename):
                return
            if name is None:
                self._recorder.refusal = "it lists or changes the environment"
            else:
                self._recorder.take(steps.ENVIRONMENT, name)

    def watch_imports(self) -> None:
        """Call it only once the user's code has one, since the DSL runs thousands of its own."""
        if not self._watches_imports:
            self._watches_imports = True
            scopes = self._recorder.fingerprint.scope_numbers
            self._hooks.enter_context(reads.of_imports(scopes, self._around_an_import))

    @contextlib.contextmanager
    def _around_an_import(self, frame: FrameType, name: str, names: tuple[str, ...], level: int) -> Iterator[None]:
        """What a module does as it loads is no part of the trace: a look-up imports it too."""
        recorder, is_an_input = self._recorder, self._counts() and runs_the_users_code(frame)
        with self._monitor.paused():
            failure = None
            try:
                yield
            except ImportError as error:
                failure = error
                raise
            except BaseException:
                recorder.refusal = recorder.refusal or f"the import of {name} failed"
                raise
            finally:
                if is_an_input:
                    with recorder.refusing():
                        self._note_an_import(frame, name, names, level, failure)

    def _note_an_import(self, frame: FrameType, name: str, names: Any, level: int, failure: ImportError | None) -> None:
        recorder = self._recorder
        step = steps.IMPORT, recorder.fingerprint.scope_numbers[id(frame.f_globals)], name, names, level
        if failure is None:
            recorder.take(*step)
        else:  # To take the step would run the module a second time.
            steps.describe_a_failed_import(recorder.fingerprint, failure)
            recorder.digests.append(recorder.fingerprint.cut())
            recorder.steps.append(step)


def runs_the_users_code(frame: FrameType) -> bool:
    return ownership.of_code(frame.f_code, frame.f_globals) is ownership.USER
