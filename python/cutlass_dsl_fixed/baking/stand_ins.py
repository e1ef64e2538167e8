"""Functions that take the place of others while any thread is within `compile_only`."""

import contextlib
import functools
import inspect
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple


class StandIn(NamedTuple):
    owner: Any  # A class or a module.
    name: str
    answer: Callable[..., Any]  # It gets the original function, and then the call's arguments.


_lock = threading.RLock()
_open_blocks = 0
_undo = contextlib.ExitStack()
# A child must not inherit half of the stand-ins, or a lock that nobody will release.
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def are_in_place() -> bool:
    return _open_blocks > 0


@contextlib.contextmanager
def shared(changes: contextlib.AbstractContextManager[None]) -> Iterator[None]:
    """The first block to open makes its changes, and the last to close undoes them, in whichever thread."""
    global _open_blocks
    with _lock:
        if not _open_blocks:
            _undo.enter_context(changes)
        _open_blocks += 1
    try:
        yield
    finally:
        with _lock:
            _open_blocks -= 1
            if not _open_blocks:
                _undo.close()


@contextlib.contextmanager
def in_place(stand_ins: Iterable[StandIn]) -> Iterator[None]:
    # All are read first, since a class may inherit its original from another one here.
    originals = [(each, inspect.getattr_static(each.owner, each.name)) for each in stand_ins]
    with contextlib.ExitStack() as undo:
        for (owner, name, answer), original in originals:
            function, is_inherited = _switching(answer, original), name not in vars(owner)
            setattr(owner, name, function)
            undo.callback(_put_back, owner, name, function, None if is_inherited else original)
        yield


def _switching(answer: Callable[..., Any], original: Any) -> Callable[..., Any]:
    """A library may keep the function, or a method bound to it. Afterwards that is the original again."""

    @functools.wraps(original)
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        return answer(original, *args, **kwargs) if _open_blocks else original(*args, **kwargs)

    vars(stand_in)["stands_in_for"] = original  # So the cache does not take it for another library's patch.
    return stand_in


def _put_back(owner: Any, name: str, function: Any, original: Any) -> None:
    if vars(owner).get(name) is not function:  # A library has wrapped it since, and its wrapper must stay.
        return
    if original is None:
        delattr(owner, name)
    else:
        setattr(owner, name, original)


def always(value: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: value
