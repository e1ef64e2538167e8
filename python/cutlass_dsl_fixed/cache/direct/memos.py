"""What an `lru_cache` holds, which may be older than what it was made from.

Other compiles fill it too, so where it holds plain data, only the entries that the trace may have used count.
"""

import enum
import gc
from typing import Any

from ...upstream import ownership
from .values import PLAIN

Entries = dict[str, str]


def contents_of(function: Any) -> tuple[Any, ...]:
    """Arguments and results, in turns."""
    if not (size := function.cache_info().currsize):
        return ()
    held = gc.get_referents(function)
    if function.cache_parameters()["maxsize"] is None:
        (table,) = (each for each in held if type(each) is dict and each is not vars(function))
        return tuple(part for pair in table.items() for part in pair)
    # A bounded one shows its own type, and then its entries, each with the type of the link that holds it.
    return tuple([each for each in held if not (isinstance(each, type) and each.__module__ == "functools")][: 2 * size])


def plain_entries(contents: tuple[Any, ...]) -> Entries | None:
    """None if some are more than plain data."""
    texts = [*map(_text, contents)]
    return None if None in texts else dict(zip(texts[::2], texts[1::2], strict=True))  # type: ignore[arg-type]


def _text(value: Any) -> str | None:
    kind = type(value)
    if kind in PLAIN or kind is float or kind is object:  # The last parts the keywords from the other arguments.
        return "*" if kind is object else repr(value)
    if kind is tuple:
        texts = [*map(_text, value)]
        return None if None in texts else repr(texts)
    owner = value if isinstance(value, type) else kind
    is_a_constant = owner is value or issubclass(kind, enum.Enum) or kind.__module__ == "torch" != kind.__name__
    is_a_constant &= kind.__name__ != "Tensor" and ownership.named(str(owner.__module__), owner.__qualname__) is owner
    return repr(value) if is_a_constant and ownership.of_module(owner.__module__) is not ownership.USER else None


def holds(function: Any, entries: Entries) -> bool:
    return agrees((function, entries, {}))


def agrees(use: tuple[Any, Entries, Entries]) -> bool:
    """use: the function, what the recorded trace may have found in its cache, and what it put there."""
    function, needed, computed = use
    now = plain_entries(contents_of(function))
    if now is None:
        return False
    return needed.items() <= now.items() and all(now.get(key, result) == result for key, result in computed.items())
