"""What the fixes that read a function's source or annotations share."""

from types import CodeType
from typing import Any


def code_in(outer: CodeType) -> list[CodeType]:
    """Itself, and that of the functions and classes at any depth inside it."""
    found = [outer]
    for code in found:
        found += [each for each in code.co_consts if isinstance(each, CodeType)]
    return found


def is_rewritten(function: Any) -> bool:
    """It was defined inside a jit function, so its code comes from the preprocessor and not from the file."""
    return not {"__base_dsl__", "__module_dsl__"}.isdisjoint(function.__code__.co_freevars)
