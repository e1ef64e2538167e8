"""How each compile turned out: this process's totals, the log file and the logger."""

import enum
import os
from typing import Any

from .. import logger
from ..settings import CACHE_LOG
from ..util.locks import ForkSafeLock
from ..util.messages import warn_once


class Outcome(enum.Enum):
    """The value is the first word of the compile's line in the log."""

    DIRECT = "direct"  # Neither the trace nor the compiler's passes ran.
    HIT = "hit"  # The trace ran, and the passes did not.
    MISS = "miss"  # Both ran.
    BYPASS = "bypass"  # The cache was not used.


# The steps that each outcome skips. An entry's description says how long each took when the entry was made.
_SKIPPED = {Outcome.DIRECT: ("trace", "passes"), Outcome.HIT: ("passes",)}
_NO_COMPILES = {"count": 0, "seconds": 0.0, "saved_seconds": 0.0}

_totals: dict[Outcome, dict[str, float]] = {}
_lock = ForkSafeLock()
os.register_at_fork(after_in_child=_totals.clear)


def count(outcome: Outcome, function: str, seconds: float, reason: str, description: dict[str, Any]) -> None:
    """description: of the entry that served the compile, or empty."""
    saved = sum((description.get("seconds", {}).get(step, 0.0) for step in _SKIPPED.get(outcome, ())), 0.0)
    times = {"seconds": seconds, "saved_seconds": saved}
    with _lock.current:
        before = _totals.get(outcome, _NO_COMPILES)
        _totals[outcome] = {name: before[name] + each for name, each in {"count": 1, **times}.items()}
    line = " ".join(f"{outcome.value} {function} {seconds * 1000:.1f}ms {reason}".split())
    if path := CACHE_LOG.get():
        try:
            with open(path, "ab", buffering=0) as file:  # One write, so the lines of many processes stay whole.
                file.write(f"{line}\n".encode(errors="backslashreplace"))
        except OSError as error:
            warn_once(f"cannot write the cache's log {path} ({error.strerror}). Set {CACHE_LOG} to another file.")
    logger.emit(line, event="compile", outcome=outcome.value, function=function, reason=reason, **times)


def by_outcome() -> dict[str, dict[str, float]]:
    return {outcome.value: dict(_totals.get(outcome, _NO_COMPILES)) for outcome in Outcome}
