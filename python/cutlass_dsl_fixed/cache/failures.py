"""No failure of the cache may fail a compile."""

import contextlib
import os
from collections.abc import Iterator

from ..util.messages import warn_once
from ..util.typed_text import setting
from .settings import ERRORS_VARIABLE, SWITCH, is_asked_for


def warn_if_asked_for(message: str, *, topic: str = "") -> None:
    if is_asked_for():
        warn_once(message, topic=topic)


def report(error: Exception) -> None:
    """For an error that the cache swallows and does not expect. A bug would otherwise look like a slow compile."""
    if path := os.path.expanduser(setting(ERRORS_VARIABLE)):
        import traceback

        with contextlib.suppress(OSError), open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write("".join(traceback.format_exception(error)))


@contextlib.contextmanager
def tolerated(reasons: list[str] | None = None) -> Iterator[None]:
    """Turns an error into at most one warning. Only for the cache's own work, which a compile can do without."""
    try:
        yield
    except Exception as error:
        report(error)
        if reasons is not None:
            reasons.append(f"the cache failed: {error!r}")
        warn_if_asked_for(
            f"the compile cache failed ({error!r}), so compiles may take their full time. {SWITCH}=0 turns it off.",
            topic="cache failure",
        )
