"""An operation on a loaded tensor gives what it gives on each of its elements."""

import functools
import operator
from collections.abc import Callable
from typing import Any


def use_every_argument(minmax: Callable[..., Any]) -> Callable[..., Any]:
    """The DSL's `min` and `max` return after the first two vectors. Their type and shape stay the result's."""

    @functools.wraps(minmax)
    def replacement(op: Any, *args: Any, **where: Any) -> Any:
        best = minmax(op, *args, **where)
        if len(args) > 2 and hasattr(best, "apply_op"):
            for each in args[2:]:
                best = _better_of(op, best, op(each, **where), where)
        return best

    return replacement


def _better_of(op: Any, best: Any, other: Any, where: dict[str, Any]) -> Any:
    from cutlass import cute
    from cutlass._mlir_helpers import arith

    better = best.apply_op(getattr(arith, f"_{op.__name__}"), other, **where)
    if better.shape != best.shape:
        return best
    if better.dtype is best.dtype:
        return better
    # An element that stays the best must not be rounded on its way through the other type.
    return cute.where(better != best, better.to(best.dtype, **where), best, **where)


def compare_with_zero_for_a_boolean(to: Callable[..., Any]) -> Callable[..., Any]:
    """The DSL keeps the lowest bit, so that 4 is false."""

    @functools.wraps(to)
    def replacement(self: Any, dtype: Any, *args: Any, **options: Any) -> Any:
        from cutlass.base_dsl.typing import Boolean, Float32, Int8, TFloat32

        if dtype is not Boolean or self.dtype is Boolean:
            return to(self, dtype, *args, **options)
        # Some types are only for storage, and cannot be compared.
        if self.dtype.is_integer and self.dtype.width < 8:
            self = to(self, Int8, *args, **options)
        elif self.dtype is TFloat32 or (self.dtype.is_float and self.dtype.width < 16):
            self = to(self, Float32, *args, **options)
        return self.apply_op(operator.ne, self.dtype(0), loc=options.get("loc"), ip=options.get("ip"))

    return replacement
