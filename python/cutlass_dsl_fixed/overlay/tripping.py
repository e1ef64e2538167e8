"""What happens when a fix trips over a release that we do not know, as on a private attribute that was renamed.

If the fix has changed nothing yet, it is disabled and the program goes on. Otherwise an error names it.
A known release has no guards.
"""

import contextlib
import inspect
import opcode
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from ..settings import DISABLE

_LOOK_UPS = ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")


class _Changes(threading.local):
    count = 0


_changes = _Changes()


def note_a_change() -> None:
    """Before an edit in place, such as one of the traced program, that would be wrong if it were left half done."""
    _changes.count += 1


class Guard:
    """Watches one function of a fix, or a wrapper at which several fixes meet."""

    def __init__(self, fixes: list[str], release: str, disable: Callable[[dict[str, str]], None]) -> None:
        self._fixes, self._release, self._disable = fixes, release, disable

    def disable(self, error: BaseException) -> None:
        self._disable(dict.fromkeys(self._fixes, f"it failed with {type(error).__name__}: {error}"))

    def too_late(self, error: BaseException) -> RuntimeError:
        names = ",".join(self._fixes)
        return RuntimeError(
            f"the fix {names} of cutlass-dsl-fixed does not fit CuTe DSL {self._release}, and failed halfway with "
            f"{type(error).__name__}: {error}. Upgrade cutlass-dsl-fixed, or set {DISABLE}={names}."
        )

    def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Gives None if the function trips, as a step does whose fix is off."""
        before = _changes.count
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if not is_a_trip(error):
                raise
            if _changes.count != before:
                raise self.too_late(error) from error
            self.disable(error)
            return None

    @contextlib.contextmanager
    def around(self, manager: contextlib.AbstractContextManager[Any], *, must_finish: bool = True) -> Iterator[None]:
        """must_finish: what the manager does at its end belongs to a change that it has made at its start."""
        passing = None
        try:
            with contextlib.ExitStack() as stack:
                self.run(stack.enter_context, manager)
                try:
                    yield
                except BaseException as error:
                    passing = error
                    raise
        except Exception as error:
            if error is passing or not is_a_trip(error):
                raise
            if must_finish and passing is None:
                raise self.too_late(error) from error
            self.disable(error)
            if passing is not None:
                raise passing from passing.__cause__


class Attempt:
    """One call of a guarded wrapper. The wrapper gets this as its `original`, so it sees what became of that."""

    def __init__(self, original: Any) -> None:
        self.real = original
        self.calls: list[tuple[Any, Any]] = []
        self.results: list[Any] = []
        self._changes = _changes.count

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self.calls.append((args, kwargs))
        self.results.append(self.real(*args, **kwargs))
        return self.results[-1]

    def __getattr__(self, name: str) -> Any:
        self.calls.append(((), {}))  # The wrapper may call a copy, and we would not know.
        return getattr(self.real, name)

    def goes_on_after(self, error: Exception, guard: Guard, args: Any, kwargs: Any) -> bool:
        """Whether the original's own result can take the place of the wrapper's. It raises if that is too late."""
        # A wrapper that does not take the arguments never starts, and has no frame.
        has_not_started = type(error) is TypeError and error.__traceback__ and not error.__traceback__.tb_next
        if not (has_not_started or is_a_trip(error)):
            return False
        if self.calls:
            is_unchanged = len(self.calls) == len(self.results) == 1 and self._was_called_with(args, kwargs)
        else:
            is_unchanged = _changes.count == self._changes
        if not is_unchanged:
            raise guard.too_late(error) from error
        return True

    def _was_called_with(self, args: Any, kwargs: Any) -> bool:
        def values(args: Any, kwargs: Any) -> list[int]:
            bound = inspect.signature(self.real).bind(*args, **kwargs)
            bound.apply_defaults()
            return [*map(id, bound.args), *map(id, bound.kwargs.values())]

        try:
            return values(*self.calls[0]) == values(args, kwargs)
        except (TypeError, ValueError):
            return False


def is_a_trip(error: Exception) -> bool:
    """Whether our own code failed, unasked. What the original or the user's code raised, or we refused, is no trip."""
    if isinstance(error, ImportError) and not (error.name or "").startswith("cutlass"):
        return False
    instructions = []
    entry = error.__traceback__
    while entry and _is_ours_or_pythons(entry.tb_frame.f_globals.get("__name__", "")):
        if entry.tb_frame.f_code is Attempt.__call__.__code__:
            break
        instructions.append(opcode.opname[entry.tb_frame.f_code.co_code[entry.tb_lasti]])
        entry = entry.tb_next
    # A missing name may be refused by the owner's `__getattr__`, in a frame of its own.
    if isinstance(error, AttributeError | ImportError) and any(each in _LOOK_UPS for each in instructions):
        return True
    # With the guard's frame alone, it is the original that does not take the arguments.
    if entry or len(instructions) == 1 or instructions[-1] == "RAISE_VARARGS":
        return False
    is_of_another_length = isinstance(error, ValueError) and instructions[-1].startswith("UNPACK_")
    return is_of_another_length or isinstance(error, AttributeError | ImportError | LookupError | TypeError)


def _is_ours_or_pythons(module: str) -> bool:
    return module.startswith(("cutlass._fixes", "cutlass_dsl_fixed.")) or module in sys.stdlib_module_names
