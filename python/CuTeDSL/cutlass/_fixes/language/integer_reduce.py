"""`reduce` compares integers as integers. The DSL asks for the float kinds of MAX and MIN, which MLIR refuses."""

import functools
from collections.abc import Callable
from typing import Any

from ..support.rebind import Amended, with_globals


def compare_integers_as_integers(reduce: Any) -> Callable[..., Any]:
    @functools.wraps(reduce)
    def replacement(self: Any, op: Any, *args: Any, **kwargs: Any) -> Any:
        from cutlass._mlir.dialects import vector
        from cutlass.cute import ReductionOp
        from cutlass.cutlass_dsl import dsl_user_op

        dtype, kinds = self.dtype, vector.CombiningKind
        if not dtype.is_integer or op not in (ReductionOp.MAX, ReductionOp.MIN):
            return reduce(self, op, *args, **kwargs)
        is_signed = dtype.signed and dtype.width > 1
        most, least = (kinds.MAXSI, kinds.MINSI) if is_signed else (kinds.MAXUI, kinds.MINUI)
        amended = Amended(vector, CombiningKind=Amended(kinds, MAXIMUMF=most, MINIMUMF=least))
        result = dsl_user_op(with_globals(reduce.__wrapped__, vector=amended))(self, op, *args, **kwargs)
        # Before 4.9.0 a scalar comes back as a bare value, which would pass for signed.
        return result if is_signed or hasattr(result, "dtype") else dtype(result)

    return replacement
