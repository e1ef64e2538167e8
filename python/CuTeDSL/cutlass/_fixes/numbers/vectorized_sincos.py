"""`sincos` in a loop with `vectorize=True` ends the compile with a segfault.

The vectorizer cannot take that operation, so such a loop is compiled as an ordinary one.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change

_VECTORIZE = "cutlass.vectorize"


@wraps("cutlass._mlir_helpers.math:sincos", until="4.8.1")
def keep_its_loops_from_the_vectorizer(*args: Any, original: Original, **kwargs: Any) -> Any:
    from cutlass._mlir import ir

    from cutlass_dsl_fixed.ir.program import blocks_round

    results = original(*args, **kwargs)
    for block in blocks_round((kwargs.get("ip") or ir.InsertionPoint.current).block):
        if _VECTORIZE in (attributes := block.owner.attributes):
            log_change("vectorized-sincos", "compiles a loop with `sincos` without vectorizing it")
            del attributes[_VECTORIZE]
    return results
