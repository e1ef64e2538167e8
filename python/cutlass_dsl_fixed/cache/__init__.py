"""The compile cache: one store, and the work of the three fixes in `cutlass._fixes.caching`.

store/         directories of entries, and the remote. It knows nothing of the DSL
compiled/      compile-cache: the result of the compiler's passes, and host code
preprocessor/  preprocessor-cache: the rewritten code of each function
direct/        skip-trace: records that lead from a function to its compiled entry with no trace
"""

__all__ = ["CacheMissError", "CacheVerifyError", "stats"]


class CacheMissError(RuntimeError):
    """Raised on a cache miss under `CUTLASS_DSL_FIXED_CACHE_ON_MISS=error`, with the function and the reason."""


class CacheVerifyError(RuntimeError):
    """Raised under `CUTLASS_DSL_FIXED_CACHE=verify` if `direct` would have given another result than the trace did."""


def stats() -> dict[str, dict[str, float]]:
    """Return this process's compiles by outcome, as in `{"hit": {"count": 20, "seconds": 4.1, "saved_seconds": 38.0}}`.

    `seconds` is the time that they took, and `saved_seconds` is what the skipped work took when it was cached. A forked
    child starts from zero. All four outcomes are always present:

    direct: neither the function's Python code (the trace) nor the compiler ran.
    hit: the trace ran, and the compiler did not.
    miss: both ran.
    bypass: the cache was not used.
    """
    from .outcomes import by_outcome

    return by_outcome()


def is_in_use() -> bool:
    """Whether the settings leave the cache on, and it has somewhere to search."""
    from ..settings import CACHE, OFF, SettingError
    from .opening import chosen_folders, nvidias_switch

    try:
        return CACHE.get() != OFF and not nvidias_switch() and chosen_folders().has_any()
    except SettingError:
        return False
