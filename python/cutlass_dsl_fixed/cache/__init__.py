"""The compile cache. cached_compile.py has its steps, which the fix compile-cache calls."""

from .outcomes import CacheMissError, stats

__all__ = ["CacheMissError", "stats"]


def is_in_use() -> bool:
    """Whether the settings leave the cache on, and it has a folder to search."""
    from .folders import Folders
    from .settings import CacheSettingError, is_on

    try:
        return is_on() and bool(Folders().readable)
    except CacheSettingError:
        return False


def problems(*, check: bool) -> list[str]:
    """What `doctor` counts as faults. A cache that nobody asked for has none."""
    from .status import status

    found = status(check=check)
    return [] if found.is_default else found.problems
