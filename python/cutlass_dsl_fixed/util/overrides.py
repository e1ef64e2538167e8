"""Change what code finds under a name. All but `replaced` leave the module or object as it is for other threads."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any


@contextlib.contextmanager
def replaced(owner: Any, name: str, replacement: Any) -> Iterator[None]:
    """If other code replaces it meanwhile, that replacement stays."""
    original = getattr(owner, name)
    setattr(owner, name, replacement)
    try:
        yield
    finally:
        if getattr(owner, name) is replacement:
            setattr(owner, name, original)


def with_globals(function: Any, **names: Any) -> Callable[..., Any]:
    scope = {**function.__globals__, **names}
    code = _copy_of(function.__code__)
    copy = FunctionType(code, scope, function.__name__, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    # Free-threaded 3.14 may collect a running function that nothing else refers to. A partial does, with no frame.
    return functools.update_wrapper(functools.partial(copy), copy)


def _copy_of(code: CodeType) -> CodeType:
    """PyTorch's Dynamo remembers a code object, with names that it has put in the globals of its first frame."""
    constants = tuple(_copy_of(each) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_consts=constants)


class AttributeOverride:
    """Reads like the object that it wraps, except for the attributes given here."""

    def __init__(self, wrapped: Any, **attributes: Any) -> None:
        self._wrapped = wrapped
        vars(self).update(attributes)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._wrapped, name)
