"""The DSL passes the leaves of a sequence in order, so a call may group them otherwise than the compile did."""

from collections.abc import Iterator
from typing import Any


def nesting_of(example: Any) -> Any:
    """Its tuples and Nones, with `...` for each leaf, so that no example is kept alive."""
    if _is_a_group(example):
        return tuple(map(nesting_of, example))
    return None if example is None else ...


def nested_like(nesting: Any, value: Any) -> Any:
    """None unless `value` has as many leaves, and groups them otherwise."""
    leaves = list(_leaves(value))
    if nesting_of(value) == nesting or len(leaves) != len(list(_leaves(nesting))):
        return None
    return _filled(nesting, iter(leaves))


def _is_a_group(value: Any) -> bool:
    """A named tuple is none, since its Python numbers are not passed."""
    return type(value) in (tuple, list)


def _leaves(value: Any) -> Iterator[Any]:
    if _is_a_group(value):
        for each in value:
            yield from _leaves(each)
    elif value is not None:
        yield value


def _filled(nesting: Any, leaves: Iterator[Any]) -> Any:
    if _is_a_group(nesting):
        return [_filled(each, leaves) for each in nesting]
    return None if nesting is None else next(leaves)
