"""The seven largest values of `FloatNV8E5M3FNU` become infinite in a wider float.

The compiler converts through a half, which ends at 65504, and the type reaches 114688. This decodes the bits instead.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change

CHANGES_RESULTS = True
UPSTREAM_REPORT = 3602

# The type has no sign and no infinity.
_FRACTION_BITS, _BIAS, _NAN = 3, 15, 0xFF
_FLOAT32_FRACTION_BITS, _FLOAT32_BIAS = 23, 127


@wraps("cutlass._mlir_helpers.arith:cvtf", since="4.8.0")
def widen_without_a_half(src: Any, res_elem_type: Any, *, original: Original, **where: Any) -> Any:
    from cutlass._mlir import ir
    from cutlass._mlir_helpers.arith import element_type

    is_a_scale = isinstance(element_type(src.type), ir.FloatNV8E5M3FNUType)
    if is_a_scale and isinstance(res_elem_type, ir.BF16Type | ir.F32Type | ir.F64Type):
        log_change("e5m3-scales", "widens an E5M3 scale without going through a half")
        src = _as_float32(src, where)
    return original(src, res_elem_type, **where)


def _as_float32(scale: Any, where: dict[str, Any]) -> Any:
    """Of a scalar or a vector. No step has a subnormal Float32, which a kernel may flush to zero."""
    from cutlass._mlir.dialects import arith
    from cutlass._mlir.extras import types
    from cutlass._mlir_helpers.arith import const, recast_type

    byte, word, real = (recast_type(scale.type, each) for each in (types.i8(), types.i32(), types.f32()))
    code = arith.extui(word, arith.bitcast(byte, scale, **where), **where)

    def number(value: float) -> Any:
        return const(value, word if isinstance(value, int) else real, **where)

    moved = arith.shli(code, number(_FLOAT32_FRACTION_BITS - _FRACTION_BITS), **where)
    rebiased = arith.addi(moved, number((_FLOAT32_BIAS - _BIAS) << _FLOAT32_FRACTION_BITS), **where)
    normal = arith.bitcast(real, rebiased, **where)
    subnormal = arith.mulf(arith.uitofp(real, code, **where), number(2.0 ** (1 - _BIAS - _FRACTION_BITS)), **where)
    is_subnormal = arith.cmpi(arith.CmpIPredicate.ult, code, number(1 << _FRACTION_BITS), **where)
    is_nan = arith.cmpi(arith.CmpIPredicate.eq, code, number(_NAN), **where)
    finite = arith.select(is_subnormal, subnormal, normal, **where)
    return arith.select(is_nan, number(float("nan")), finite, **where)
