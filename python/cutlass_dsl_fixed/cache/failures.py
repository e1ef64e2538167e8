"""No failure of the cache may fail a compile."""

import contextlib
from collections.abc import Iterator

from .._fixes.support.messages import warn_once
from .settings import SWITCH


@contextlib.contextmanager
def tolerated(reasons: list[str] | None = None) -> Iterator[None]:
    """Round work of the cache's own, never round the DSL's. What follows must do without that work."""
    try:
        yield
    except Exception as error:
        if reasons is not None:
            reasons.append(f"the cache failed: {error!r}")
        warn_once(
            f"the compile cache failed ({error!r}), so compiles may take their full time. {SWITCH}=0 turns it off.",
            topic="cache failure",
        )
