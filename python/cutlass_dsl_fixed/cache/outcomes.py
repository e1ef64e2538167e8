"""How each compile turned out: this process's totals, and the log."""

import enum
import os

from ..settings import CACHE_LOG
from ..util.locks import ForkSafeLock
from ..util.messages import warn_once


class Outcome(enum.Enum):
    """The value is the first word of the compile's line in the log."""

    DIRECT = "direct"  # Neither the trace nor the compiler's passes ran.
    HIT = "hit"  # The trace ran, and the passes did not.
    MISS = "miss"  # Both ran.
    BYPASS = "bypass"  # The cache was not used.


_totals: dict[Outcome, tuple[int, float]] = {}
_lock = ForkSafeLock()
os.register_at_fork(after_in_child=_totals.clear)


def count(outcome: Outcome, function: str, seconds: float, reason: str) -> None:
    with _lock.current:
        times, total = _totals.get(outcome, (0, 0.0))
        _totals[outcome] = times + 1, total + seconds
    if path := CACHE_LOG.get():
        line = " ".join(f"{outcome.value} {function} {seconds * 1000:.1f}ms {reason}".split())
        try:
            with open(path, "ab", buffering=0) as file:  # One write, so the lines of many processes stay whole.
                file.write(f"{line}\n".encode(errors="backslashreplace"))
        except OSError as error:
            warn_once(f"cannot write the cache's log {path} ({error.strerror}). Set {CACHE_LOG} to another file.")


def by_outcome() -> dict[str, dict[str, float]]:
    totals = {outcome: _totals.get(outcome, (0, 0.0)) for outcome in Outcome}
    return {outcome.value: {"count": times, "seconds": seconds} for outcome, (times, seconds) in totals.items()}
