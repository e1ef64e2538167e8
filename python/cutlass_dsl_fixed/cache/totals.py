"""This process's count and seconds for each outcome."""

import os

from ..util.locks import ForkSafeLock
from .outcomes import Outcome

_totals: dict[Outcome, tuple[int, float]] = {}
_lock = ForkSafeLock()
os.register_at_fork(after_in_child=_totals.clear)


def count(outcome: Outcome, seconds: float) -> None:
    with _lock.current:
        times, total = _totals.get(outcome, (0, 0.0))
        _totals[outcome] = times + 1, total + seconds


def by_outcome() -> dict[str, dict[str, float]]:
    totals = {outcome: _totals.get(outcome, (0, 0.0)) for outcome in Outcome}
    return {outcome.value: {"count": times, "seconds": seconds} for outcome, (times, seconds) in totals.items()}
