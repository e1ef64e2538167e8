"""The compile cache: one store, and the work of the three fixes in `cutlass._fixes.caching`.

store/         directories of entries, and the remote. It knows nothing of the DSL
compiled/      compile-cache: the result of the compiler's passes, and host code
preprocessor/  preprocessor-cache: the rewritten code of each function
direct/        skip-trace: records that lead from a function to its compiled entry with no trace
"""


class CacheMissError(RuntimeError):
    """A function would have been compiled under CUTLASS_DSL_FIXED_CACHE_ON_MISS=error."""


class CacheVerifyError(RuntimeError):
    """Under CUTLASS_DSL_FIXED_CACHE=verify, a direct hit would have given something else than the trace gave."""


def stats() -> dict[str, dict[str, float]]:
    """This process's compiles by outcome, as in {"hit": {"count": 20, "seconds": 4.1, "saved_seconds": 38.0}}."""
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
