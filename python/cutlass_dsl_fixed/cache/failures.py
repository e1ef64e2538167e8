"""No failure of the cache may fail a compile."""

import contextlib
from collections.abc import Iterator

from ..settings import CACHE, CACHE_DIR, CACHE_ERRORS, CACHE_LAYERS, CACHE_LOG, CACHE_ON_MISS, CACHE_REMOTE, CACHE_SIZE
from ..util.messages import warn_once


def is_asked_for() -> bool:
    """Whether the user has set any of the cache's variables. One who has not is told of none of its troubles."""
    variables = CACHE, CACHE_DIR, CACHE_SIZE, CACHE_LAYERS, CACHE_REMOTE, CACHE_LOG, CACHE_ON_MISS
    return any(each.text() for each in variables)


def warn_if_asked_for(message: str, *, topic: str = "") -> None:
    if is_asked_for():
        warn_once(message, topic=topic)


def report(error: Exception) -> None:
    """For an error that the cache swallows and does not expect. A bug would otherwise look like a slow compile."""
    if path := CACHE_ERRORS.get():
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
            f"the compile cache failed ({error!r}), so compiles may take their full time. {CACHE}=0 disables it.",
            topic="cache failure",
        )
