"""1.999 arrives as 1.992 in a `BFloat16` parameter, where PyTorch gives 2.

The DSL cuts off the low half of a 32-bit float. This rounds it to nearest even, as PyTorch does.
"""

import ctypes
import struct
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps

CHANGES_RESULTS = True

_JUST_UNDER_A_HALF = 0x7FFF  # Of the last place that a bfloat keeps. An odd last bit adds the rest, to break a tie.
_BITS = struct.Struct("I")


@wraps("cutlass.base_dsl.typing:BFloat16.__c_pointers__")
def round_a_plain_argument(self: Any, *, original: Original) -> Any:
    value = self.value
    if not isinstance(value, float) or value != value:
        return original(self)
    # Rounding first and then calling the original would make a launch slower.
    (bits,) = _BITS.unpack(ctypes.c_float(value))
    rounded = ctypes.c_uint16((bits + _JUST_UNDER_A_HALF + (bits >> 16 & 1)) >> 16)
    pointer: Any = ctypes.c_void_p(ctypes.addressof(rounded))
    pointer.target = rounded
    return [pointer]


@wraps("cutlass.base_dsl.tvm_ffi_builder.mlir_builder:MLIRBuilder.fptrunc")
def round_a_tvm_ffi_argument(self: Any, value: Any, res_type: Any, *, original: Original) -> Any:
    from cutlass._mlir.dialects import llvm

    if res_type == self.bf16_type and value.type != res_type:
        single = original(self, value, self.f32_type)
        bits = llvm.bitcast(self.i32_type, single)
        last_bit = llvm.and_(llvm.lshr(bits, self.i32(16)), self.i32(1))
        for addend in (last_bit, self.i32(_JUST_UNDER_A_HALF)):
            bits = llvm.add(bits, addend, overflow_flags=llvm.IntegerOverflowFlags.none)
        is_nan = llvm.fcmp(llvm.FCmpPredicate.uno, single, single)
        value = llvm.select(is_nan, single, llvm.bitcast(self.f32_type, bits))
    return original(self, value, res_type)
