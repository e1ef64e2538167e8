"""What a look-up in the cache is given, and what it returns."""

import enum
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from .key import TracedKey


class Request(NamedTuple):
    """What the program asked of one compile."""

    function_name: str
    keywords: dict[str, Any]
    level: str  # One of those in settings.py.


class Outcome(enum.Enum):
    """The value is the first word of the compile's line in the log."""

    DIRECT = "direct"  # Neither the trace nor the compiler's passes ran.
    HIT = "hit"  # The trace ran, and the passes did not.
    MISS = "miss"  # Both ran.
    BYPASS = "bypass"  # The cache was not used.


class LookupResult(NamedTuple):
    outcome: Outcome
    reason: str | None = None  # Why it was not faster.
    key: "TracedKey | None" = None  # Set if the cache now holds the result of the passes under it.
    stored_module: bytes | None = None  # That result, after a direct hit.
