"""`not` of a reduction that gives 4 is true.

`reduce` and `select_` return a bare MLIR value, of which the DSL's `not` flips the lowest bit.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change

CHANGES_RESULTS = True


@wraps("cutlass.cutlass_dsl.cutlass:not_", until="4.8.1")
def negate_the_truth_value(lhs: Any, *, original: Original, **where: Any) -> Any:
    """The DSL flips the lowest bit, so that `not 4` is 5, and refuses a float."""
    from cutlass._mlir import ir
    from cutlass.base_dsl.typing import as_numeric

    is_bare = isinstance(lhs, ir.Value) and isinstance(lhs.type, ir.IntegerType | ir.FloatType)
    if not is_bare or lhs.type.width == 1:
        return original(lhs, **where)
    log_change("bare-values", "makes `not` test the whole number")
    number = as_numeric(lhs)
    is_zero = original(number, **where)
    if number.dtype.is_float:
        return is_zero
    # For an integer the DSL returns a bare value of the same width.
    return is_zero.to(number.dtype, **where).ir_value(**where).with_signedness(None)
