import ast

from edits import After, Before
from places import Place

FIXES = ["bfloat-arguments"]

TO_BITS = Place("base_dsl/typing.py", "BFloat16.__c_pointers__")
TVM_FFI = Place("base_dsl/tvm_ffi_builder/mlir_builder.py", "MLIRBuilder.fptrunc")
SIGN_OF_A_CURE = TO_BITS.text(r"0x7FFF\b|0x8000\b|(?i:\bround)")

EDITS = [
    Before(
        TO_BITS.find(ast.Assign, "bf16_bits", "bits"),
        """
        # Round to nearest, ties to even. A NaN's payload must not carry over.
        if not math.isnan(self.value):
            bits += 0x7FFF + ((bits >> 16) & 1)
        """,
    ),
    After(
        TVM_FFI.find(ast.Assign, "v_i32", "bitcast", "value"),
        """
        # Round to nearest, ties to even, as BFloat16.__c_pointers__ does.
        no_flags = llvm.IntegerOverflowFlags.none
        is_odd = self.and_(llvm.lshr(v_i32, self.i32(16)), self.i32(1))
        bias = llvm.add(is_odd, self.i32(0x7FFF), overflow_flags=no_flags)
        rounded = llvm.add(v_i32, bias, overflow_flags=no_flags)
        is_nan = llvm.fcmp(llvm.FCmpPredicate.uno, value, value)
        v_i32 = llvm.select(is_nan, v_i32, rounded)
        """,
    ),
]
