"""Putting a wrapper in the place of one of upstream's functions, and taking it off again."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from types import FrameType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .tripping import Guard

# No program can spell this keyword, so a kernel's own `original=` still reaches the kernel.
_HIDDEN = ".original"


def replace(module: ModuleType, qualified_name: str, change: Callable[[Any], Any]) -> None:
    """`change` gets the plain function inside a static method, a class method or a property."""
    *owners, name = qualified_name.removesuffix(".setter").split(".")
    owner = functools.reduce(getattr, owners, module)
    member = vars(owner)[name]
    if isinstance(member, staticmethod | classmethod):
        member = type(member)(change(member.__func__))
    elif isinstance(member, property):
        is_setter = qualified_name.endswith(".setter")
        member = member.setter(change(member.fset)) if is_setter else member.getter(change(member.fget))
    else:
        member = change(member)
    setattr(owner, name, member)


@contextlib.contextmanager
def applied(*wrappers: Any) -> Iterator[None]:
    """For the functions that are decorated with `wraps_briefly`."""

    def apply(module: ModuleType, name: str, wrapper: Any, original: Any) -> Any:
        undo.callback(replace, module, name, lambda _: original)
        return bound(wrapper, original)

    with contextlib.ExitStack() as undo:
        for target in (target for wrapper in wrappers for target in wrapper.targets):
            module = sys.modules[target.module]
            replace(module, target.name, functools.partial(apply, module, target.name, target.function))
        yield


def guard_of(function: Any) -> "Guard | None":
    """A fix's function has one on a release that we do not know."""
    return getattr(function, "guard", None)


def bound(wrapper: Any, original: Any) -> Any:
    """A copy of `wrapper` whose `original` defaults to this one. Unlike a closure round it, that adds no frame."""
    copy = _with_a_default(wrapper, wrapper.__globals__, original)
    if guard := guard_of(wrapper):
        parts = copy, original, guard, _kind_of_attempt(wrapper.__module__)
        copy = _with_a_default(guarded_call, wrapper.__globals__, parts)
    return functools.update_wrapper(copy, original)


def _with_a_default(function: Any, scope: dict[str, Any], original: Any) -> Any:
    copy = FunctionType(_with_the_keyword_hidden(function), scope, None, function.__defaults__)
    copy.__kwdefaults__ = {**(function.__kwdefaults__ or {}), _HIDDEN: original}
    return copy


# Upstream tells its own frames from the user's by their globals. So this function and an attempt's `__call__` run with
# those of the fix, and can use none of this module's.
def guarded_call(*args: Any, original: Any, **kwargs: Any) -> Any:
    wrapper, original, guard, new_attempt = original
    attempt = new_attempt(original)
    try:
        return wrapper(*args, **kwargs, **{".original": attempt})
    except Exception as error:
        if not attempt.goes_on_after(error, guard, args, kwargs):
            raise
        trip = error.with_traceback(None)
    # If the original refuses the call too, the mistake was the user's and the fix stays on.
    result = attempt.results[0] if attempt.results else original(*args, **kwargs)
    guard.disable(trip)
    return result


@functools.cache
def _kind_of_attempt(module: str) -> type:
    from .tripping import Attempt

    return type("Attempt", (Attempt,), {"__call__": FunctionType(Attempt.__call__.__code__, vars(sys.modules[module]))})


def outer_frame(frame: FrameType) -> FrameType:
    """Of a wrapper's frame: that of the function which stands in upstream's place. Its `f_back` is the caller's."""
    return frame.f_back if frame.f_back and frame.f_back.f_code.co_name == "guarded_call" else frame


def switch_off(copy: Any) -> None:
    """In place, since other modules have imported it by name and other libraries may have wrapped it."""
    copy.__code__, copy.__kwdefaults__ = _with_the_keyword_hidden(_pass_on), {_HIDDEN: copy.__wrapped__}


def _pass_on(*args: Any, original: Any, **kwargs: Any) -> Any:
    return original(*args, **kwargs)


def _with_the_keyword_hidden(function: Any) -> Any:
    code = function.__code__
    plain, captured = (
        tuple(_HIDDEN if name == "original" else name for name in names)
        for names in (code.co_varnames, code.co_cellvars)
    )
    return code.replace(co_varnames=plain, co_cellvars=captured)
