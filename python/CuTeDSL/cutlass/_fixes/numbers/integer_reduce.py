"""`reduce` with MAX or MIN fails for integers.

The DSL asks for the float kinds of MAX and MIN whatever the type, and MLIR refuses those for integers.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change
from cutlass_dsl_fixed.util.overrides import AttributeOverride, with_globals


@wraps("cutlass.cute.tensor:TensorSSA.reduce")
def compare_integers_as_integers(self: Any, op: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    from cutlass._mlir.dialects import vector
    from cutlass.cute import ReductionOp
    from cutlass.cutlass_dsl import dsl_user_op

    dtype, kinds = self.dtype, vector.CombiningKind
    if not dtype.is_integer or op not in (ReductionOp.MAX, ReductionOp.MIN):
        return original(self, op, *args, **kwargs)
    log_change("integer-reduce", "reduces integers with an integer maximum or minimum")
    is_signed = dtype.signed and dtype.width > 1
    most, least = (kinds.MAXSI, kinds.MINSI) if is_signed else (kinds.MAXUI, kinds.MINUI)
    amended = AttributeOverride(vector, CombiningKind=AttributeOverride(kinds, MAXIMUMF=most, MINIMUMF=least))
    result = dsl_user_op(with_globals(original.__wrapped__, vector=amended))(self, op, *args, **kwargs)
    # Before 4.9.0 a scalar comes back as a bare value, which would pass for signed.
    return result if is_signed or hasattr(result, "dtype") else dtype(result)
