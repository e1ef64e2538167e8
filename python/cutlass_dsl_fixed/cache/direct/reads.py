"""Hearing what a trace asks of modules, of the import system and of the environment. Each hook ends with the trace."""

import builtins
import contextlib
import os
import sys
from collections.abc import Callable, Container, Iterator
from types import FrameType, ModuleType
from typing import Any

from ...upstream import ownership
from ...util.overrides import replaced
from .values import kind_of_module

_getframe = sys._getframe  # `sys` may be among the modules that are watched.
_OURS = "cutlass_dsl_fixed."

# Each gets the frame that asks, and a name. None is for a write, or for all names at once.
Listener = Callable[[FrameType, str | None], None]


@contextlib.contextmanager
def _with_class(value: Any, kind: type) -> Iterator[None]:
    """The object stays the same, so code that already holds it is watched too."""
    before = type(value)
    object.__setattr__(value, "__class__", kind)
    try:
        yield
    finally:
        if type(value) is kind:
            object.__setattr__(value, "__class__", before)


def of_a_module(module: ModuleType, listener: Listener) -> contextlib.AbstractContextManager[None]:
    base: Any = type(module)

    class Watched(base):  # type: ignore[misc]
        __slots__ = ()
        _is_watched = True

        def __getattribute__(self, name: str) -> Any:
            if name == "__class__":
                return base
            asker = _getframe(1)
            if not str(asker.f_globals.get("__name__")).startswith(_OURS):  # The listener uses modules too.
                listener(asker, name)
            return base.__getattribute__(self, name)

        def __setattr__(self, name: str, value: Any) -> None:
            listener(_getframe(1), None)
            base.__setattr__(self, name, value)

        def __delattr__(self, name: str) -> None:
            listener(_getframe(1), None)
            base.__delattr__(self, name)

    Watched.__name__ = base.__name__
    return _with_class(module, Watched)


@contextlib.contextmanager
def unwatched(modules: list[ModuleType]) -> Iterator[None]:
    """For a while, since each question to a module that is watched takes a microsecond."""
    with contextlib.ExitStack() as stack:
        for module in modules:
            if (kind := kind_of_module(module)) is not type(module):
                stack.enter_context(_with_class(module, kind))
        yield


def of_the_environment(listener: Listener) -> contextlib.AbstractContextManager[None]:
    base: Any = os._Environ

    def watched(method: str, *, names_one: bool = False) -> Any:
        def listen(self: Any, *args: Any) -> Any:
            listener(_getframe(1), args[0] if names_one else None)
            return getattr(base, method)(self, *args)

        return listen

    methods = {name: watched(name) for name in ("__iter__", "__len__", "__setitem__", "__delitem__")}
    methods["__getitem__"] = watched("__getitem__", names_one=True)
    return _with_class(os.environ, type(base.__name__, (base,), methods))


def of_imports(
    scopes: Container[int], around: Callable[..., contextlib.AbstractContextManager[None]]
) -> contextlib.AbstractContextManager[None]:
    """Of `import` statements in the user's code. scopes: the ids of all the globals that such code runs with."""
    original = builtins.__import__

    def __import__(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        # The DSL has such a statement in many of its functions.
        if id(globals) not in scopes or ownership.of_file(_getframe(1).f_code.co_filename) is not ownership.USER:
            return original(name, globals, locals, fromlist, level)
        with around(_getframe(1), name, tuple(fromlist or ()), level):
            return original(name, globals, locals, fromlist, level)

    return replaced(builtins, "__import__", __import__)


def of_loading(
    around: Callable[[], contextlib.AbstractContextManager[None]],
) -> contextlib.AbstractContextManager[None]:
    """Of any module, whoever imports it and however."""
    machinery: Any = sys.modules["_frozen_importlib"]
    original = machinery._find_and_load

    def _find_and_load(*args: Any) -> Any:
        with around():
            return original(*args)

    return replaced(machinery, "_find_and_load", _find_and_load)
