"""`max(a, b, c)` of loaded tensors ignores `c`, and `.to(Boolean)` makes 4 false. Up to 4.6.3, `Uint8` becomes bfloat
as if it were `Int8`.

An operation on a loaded tensor now gives what it gives on each of its elements.
"""

import operator
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.upstream.fix_log import log_change

CHANGES_RESULTS = True


@wraps("cutlass.cutlass_dsl.cutlass:_minmax")
def use_every_argument(op: Any, *args: Any, original: Original, **where: Any) -> Any:
    """The DSL's `min` and `max` return after the first two vectors. Their type and shape stay the result's."""
    best = original(op, *args, **where)
    if len(args) > 2 and hasattr(best, "apply_op"):
        log_change("vector-operators", "uses the arguments of `min` or `max` after the second")
        for each in args[2:]:
            best = _better_of(op, best, op(each, **where), where)
    return best


def _better_of(op: Any, best: Any, other: Any, where: dict[str, Any]) -> Any:
    from cutlass import cute
    from cutlass._mlir_helpers import arith

    better = best.apply_op(getattr(arith, f"_{op.__name__}"), other, **where)
    if better.type.shape != best.type.shape:
        raise user_error(
            f"the result of `{op.__name__}` has the shape {best.shape} of its first two arguments, which cannot hold a "
            f"later one of shape {other.shape}. Put the largest first."
        )
    if better.shape != best.shape:
        better = better.reshape(best.shape, **where)
    if better.dtype is best.dtype:
        return better
    # An element that stays the best must not be rounded on its way through the other type.
    return cute.where(better != best, better.to(best.dtype, **where), best, **where)


@wraps("cutlass.cute.tensor:TensorSSA.to")
def convert_as_each_element_would(self: Any, dtype: Any, *args: Any, original: Original, **options: Any) -> Any:
    """For a Boolean the DSL keeps the lowest bit, so that 4 is false."""
    from cutlass.base_dsl.typing import BFloat16, Boolean, Float32, Int8, TFloat32, Uint8

    if dtype is BFloat16 and self.dtype is Uint8:  # Up to 4.6.3 the DSL takes the way that was made for Int8.
        log_change("vector-operators", "converts Uint8 to BFloat16 as unsigned")
        self = original(self, Float32, *args, **options)
    if dtype is not Boolean or self.dtype is Boolean:
        return original(self, dtype, *args, **options)
    log_change("vector-operators", "converts to Boolean by comparing with zero")
    # Some types are only for storage, and cannot be compared.
    if self.dtype.is_integer and self.dtype.width < 8:
        self = original(self, Int8, *args, **options)
    elif self.dtype is TFloat32 or (self.dtype.is_float and self.dtype.width < 16):
        self = original(self, Float32, *args, **options)
    return self.apply_op(operator.ne, self.dtype(0), loc=options.get("loc"), ip=options.get("ip"))
