"""Hearing what a trace asks of modules, of the import system and of the environment. Each hook ends with the trace."""

import builtins
import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from types import FrameType, ModuleType
from typing import Any

# Each gets the frame that asks, and a name. None is for a write, or for all names at once.
Listener = Callable[[FrameType, str | None], None]


@contextlib.contextmanager
def _with_class(value: Any, kind: type) -> Iterator[None]:
    """The object stays the same, so code that already holds it is heard too."""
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
            listener(sys._getframe(1), name)
            return base.__getattribute__(self, name)

        def __setattr__(self, name: str, value: Any) -> None:
            listener(sys._getframe(1), None)
            base.__setattr__(self, name, value)

        def __delattr__(self, name: str) -> None:
            listener(sys._getframe(1), None)
            base.__delattr__(self, name)

    Watched.__name__ = base.__name__
    return _with_class(module, Watched)


def of_the_environment(listener: Listener) -> contextlib.AbstractContextManager[None]:
    base: Any = os._Environ

    def heard(method: str, *, names_one: bool = False) -> Any:
        def listen(self: Any, *args: Any) -> Any:
            listener(sys._getframe(1), args[0] if names_one else None)
            return getattr(base, method)(self, *args)

        return listen

    methods = {name: heard(name) for name in ("__iter__", "__len__", "__setitem__", "__delitem__")}
    methods["__getitem__"] = heard("__getitem__", names_one=True)
    return _with_class(os.environ, type(base.__name__, (base,), methods))


@contextlib.contextmanager
def of_imports(around: Callable[..., contextlib.AbstractContextManager[None]]) -> Iterator[None]:
    original = builtins.__import__

    def __import__(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if not level and name.partition(".")[0] in ("cutlass", "cutlass_dsl_fixed") and name in sys.modules:
            if not fromlist or name != "cutlass":  # The preprocessor puts such an import in every function.
                return original(name, globals, locals, fromlist, level)
        with around(sys._getframe(1), name, tuple(fromlist or ()), level):
            return original(name, globals, locals, fromlist, level)

    builtins.__import__ = __import__
    try:
        yield
    finally:
        if builtins.__import__ is __import__:
            builtins.__import__ = original
