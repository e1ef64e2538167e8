"""Putting a wrapper in the place of one of upstream's functions, and taking it off again."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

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
def replaced_for_a_while(target: str, change: Callable[[Any], Any]) -> Iterator[None]:
    module_name, _, name = target.partition(":")
    before = []

    def remember_and_change(function: Any) -> Any:
        before.append(function)
        return change(function)

    replace(sys.modules[module_name], name, remember_and_change)
    try:
        yield
    finally:
        replace(sys.modules[module_name], name, lambda _: before[0])


def bound(wrapper: Any, original: Any) -> Any:
    """A copy of `wrapper` whose `original` defaults to this one. Unlike a closure round it, that adds no frame."""
    copy = FunctionType(_with_the_keyword_hidden(wrapper), wrapper.__globals__, None, wrapper.__defaults__)
    copy.__kwdefaults__ = {**(wrapper.__kwdefaults__ or {}), _HIDDEN: original}
    return functools.update_wrapper(copy, original)


def switch_off(copy: Any) -> None:
    """In place, since other modules have imported it by name and other libraries may have wrapped it."""
    copy.__code__ = _with_the_keyword_hidden(_pass_on)


def _pass_on(*args: Any, original: Any, **kwargs: Any) -> Any:
    return original(*args, **kwargs)


def _with_the_keyword_hidden(function: Any) -> Any:
    code = function.__code__
    plain, captured = (
        tuple(_HIDDEN if name == "original" else name for name in names)
        for names in (code.co_varnames, code.co_cellvars)
    )
    return code.replace(co_varnames=plain, co_cellvars=captured)
