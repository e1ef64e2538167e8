"""What a look-up in the cache is given, what it returns, and this process's count of the outcomes."""

import enum
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from ..util.locks import ForkSafeLock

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
    stored_module: Any = None  # That result as an MLIR module, after a direct hit.


class CacheMissError(RuntimeError):
    """A function would have been compiled under CUTLASS_DSL_FIXED_CACHE_ON_MISS=error."""


_totals: dict[Outcome, tuple[int, float]] = {}
_lock = ForkSafeLock()
os.register_at_fork(after_in_child=_totals.clear)


def count(outcome: Outcome, seconds: float) -> None:
    with _lock.current:
        times, total = _totals.get(outcome, (0, 0.0))
        _totals[outcome] = times + 1, total + seconds


def stats() -> dict[str, dict[str, float]]:
    """This process's compiles by outcome, as in {"hit": {"count": 20, "seconds": 4.1}, "miss": ...}."""
    totals = {outcome: _totals.get(outcome, (0, 0.0)) for outcome in Outcome}
    return {outcome.value: {"count": times, "seconds": seconds} for outcome, (times, seconds) in totals.items()}
