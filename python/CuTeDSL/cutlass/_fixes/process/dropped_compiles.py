"""Each dropped compile keeps its MLIR context, which an autotuner feels.

The DSL's caches of IR values never hit after their compile, and each entry keeps a whole context. This empties them. It
frees no GPU code, which is unloaded as on stock.
"""

import weakref
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps

_cached_functions: weakref.WeakSet[Any] = weakref.WeakSet()


@wraps("cutlass._mlir_helpers.lru_cache_ir:lru_cache_ir")
def keep_track_of_the_caches(*args: Any, original: Original, **kwargs: Any) -> Any:
    add_cache = original(*args, **kwargs)

    def add_tracked_cache(function: Any) -> Any:
        cached = add_cache(function)
        _cached_functions.add(cached)
        return cached

    return add_tracked_cache


@wraps("cutlass.base_dsl.dsl:BaseDSL.post_compilation_cleanup")
def empty_the_caches(*args: Any, original: Original, **kwargs: Any) -> None:
    original(*args, **kwargs)
    for cached in list(_cached_functions):
        cached.cache_clear()


@wraps("cutlass.base_dsl.pyir_state:_pyir_note_preprocessed_code", since="4.9.0")
def hold_preprocessed_code_weakly(code: Any, *, original: Original) -> None:
    from cutlass.base_dsl import pyir_state

    if isinstance(pyir_state._PYIR_PREPROCESSED_CODES, dict):
        pyir_state._PYIR_PREPROCESSED_CODES = weakref.WeakValueDictionary(pyir_state._PYIR_PREPROCESSED_CODES)
    original(code)
