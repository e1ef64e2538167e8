"""`not` gives the truth value of a bare MLIR value, such as `reduce` and `select_` return."""

import functools
from collections.abc import Callable
from typing import Any


def negate_the_truth_value(not_: Callable[..., Any]) -> Callable[..., Any]:
    """The DSL flips the lowest bit, so that `not 4` is 5, and refuses a float."""

    @functools.wraps(not_)
    def replacement(lhs: Any, **where: Any) -> Any:
        from cutlass._mlir import ir
        from cutlass.base_dsl.typing import as_numeric

        is_bare = isinstance(lhs, ir.Value) and isinstance(lhs.type, ir.IntegerType | ir.FloatType)
        if not is_bare or lhs.type.width == 1:
            return not_(lhs, **where)
        number = as_numeric(lhs)
        is_zero = not_(number, **where)
        if number.dtype.is_float:
            return is_zero
        # For an integer the DSL returns a bare value of the same width.
        return is_zero.to(number.dtype, **where).ir_value(**where).with_signedness(None)

    return replacement
