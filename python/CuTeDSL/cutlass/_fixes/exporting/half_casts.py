"""Host code that casts to bfloat fails to link under GCC 12, to load, or to compile: __truncsfbf2 is undefined.

Without F16C or AVX-512, LLVM calls the compiler's support library to convert half and bfloat. GCC has the half routines
from version 12 and the bfloat ones from 13, and a JIT engine sees none. So host code gets routines of its own. They are
local to the object, and neither clash with another object's nor replace the program's.
"""

import re
from typing import Any

from cutlass_dsl_fixed.ir import host_ir
from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import compilation, targets

_PREFIX = "cute_dsl_cast"
# Bits of fraction and of exponent.
_FORMATS = {"f16": (10, 5), "bf16": (7, 8)}
_ROUTINES = {
    "__truncsfhf2": ("f32", "f16"),
    "__truncdfhf2": ("f64", "f16"),
    "__extendhfsf2": ("f16", "f32"),
    "__truncsfbf2": ("f32", "bf16"),
    "__truncdfbf2": ("f64", "bf16"),
}


@step(targets.RUN_PASSES)
def add_half_cast_routines(module: Any) -> None:
    if (current := compilation.current()) and current.cache and current.cache.is_finished:
        return
    functions = host_ir.functions(module)
    if any(name.startswith(_PREFIX) for name in functions):
        return
    # TVM-FFI's entry point is long, and converts only to types that the function that it calls has too.
    own = (each for name, each in functions.items() if not name.startswith("__tvm_ffi_"))
    text = "".join(each.get_asm(use_local_scope=True, assume_verified=True) for each in own)
    used = set(re.findall(r"(?:\b|(?<=\dx))b?f16\b", " ".join(word for word in text.split() if "f16" in word)))
    routines = {name: types for name, types in _ROUTINES.items() if used.intersection(types)}
    if routines:
        host_ir.append(module, _source(routines))


def _source(routines: dict[str, tuple[str, str]]) -> str:
    """Functions get the export's prefix and aliases do not, so an alias carries the name that LLVM calls."""
    array = f"!llvm.array<{len(routines)} x ptr>"
    definitions, kept = [], []
    for index, (name, (source, result)) in enumerate(routines.items()):
        body = _widen() if result == "f32" else _narrow(source, result)
        definitions.append(f"""
            llvm.func internal @{_PREFIX}{name}(%x: {source}) -> {result} {{ {body} }}
            llvm.mlir.alias internal @{name} : !llvm.func<{result} ({source})> {{
                %function = llvm.mlir.addressof @{_PREFIX}{name} : !llvm.ptr
                llvm.return %function : !llvm.ptr
            }}""")
        kept.append(f"""
            %alias{index} = llvm.mlir.addressof @{name} : !llvm.ptr
            %list{index + 1} = llvm.insertvalue %alias{index}, %list{index}[{index}] : {array}""")
    # The calls appear only in code generation, after the optimiser would have dropped the routines.
    return f"""{"".join(definitions)}
        llvm.mlir.global appending @llvm.compiler.used() {{section = "llvm.metadata"}} : {array} {{
            %list0 = llvm.mlir.undef : {array} {"".join(kept)}
            llvm.return %list{len(routines)} : {array}
        }}"""


def _constants(integer: str, **values: int) -> str:
    return "".join(f"\n%{name} = llvm.mlir.constant({each} : {integer}) : {integer}" for name, each in values.items())


def _narrow(source: str, result: str) -> str:
    """Adding a power of two whose last place is the result's makes the FPU round, to nearest even."""
    fraction, exponent = _FORMATS[result]
    bias = 2 ** (exponent - 1) - 1
    infinity = (2**exponent - 1) << fraction
    double = "%x" if source == "f64" else "%double"
    return f"""
        {"" if source == "f64" else "%double = llvm.fpext %x : f32 to f64"}
        {_constants("i64", c48=48, c52=52, fraction=fraction, dropped=52 - fraction, sign_bit=0x8000)}
        {_constants("i64", unsigned=2**63 - 1, lowest=1024 - bias, highest=1024 + bias, payload_bits=2**fraction - 1)}
        {_constants("i64", double_infinity=0x7FF << 52, infinity=infinity, quiet_nan=infinity | 1 << fraction - 1)}
        %bits = llvm.bitcast {double} : f64 to i64
        %magnitude = llvm.and %bits, %unsigned : i64
        %own_exponent = llvm.lshr %magnitude, %c52 : i64
        %raised = llvm.intr.umax(%own_exponent, %lowest) : (i64, i64) -> i64
        %exponent = llvm.intr.umin(%raised, %highest) : (i64, i64) -> i64
        %power_exponent = llvm.add %exponent, %dropped : i64
        %power_bits = llvm.shl %power_exponent, %c52 : i64
        %power = llvm.bitcast %power_bits : i64 to f64
        %absolute = llvm.bitcast %magnitude : i64 to f64
        %sum = llvm.fadd %absolute, %power : f64
        %sum_bits = llvm.bitcast %sum : f64 to i64
        %significand = llvm.sub %sum_bits, %power_bits : i64
        %above_lowest = llvm.sub %exponent, %lowest : i64
        %exponent_field = llvm.shl %above_lowest, %fraction : i64
        %rounded = llvm.add %exponent_field, %significand : i64
        %number = llvm.intr.umin(%rounded, %infinity) : (i64, i64) -> i64
        %leading = llvm.lshr %magnitude, %dropped : i64
        %payload = llvm.and %leading, %payload_bits : i64
        %nan = llvm.or %payload, %quiet_nan : i64
        %is_nan = llvm.icmp "ugt" %magnitude, %double_infinity : i64
        %value = llvm.select %is_nan, %nan, %number : i1, i64
        %top = llvm.lshr %bits, %c48 : i64
        %sign = llvm.and %top, %sign_bit : i64
        %signed = llvm.or %value, %sign : i64
        %narrow = llvm.trunc %signed : i64 to i16
        %result = llvm.bitcast %narrow : i16 to {result}
        llvm.return %result : {result}"""


def _widen() -> str:
    return f"""
        {_constants("i32", c13=13, c16=16, sign_bit=0x8000, unsigned=0x7FFF, least_normal=0x400, infinity=0x7C00)}
        {_constants("i32", rebias=(127 - 15) << 23, all_ones=0xFF << 23)}
        %last_place = llvm.mlir.constant({2.0**-24:.17e} : f32) : f32
        %narrow = llvm.bitcast %x : f16 to i16
        %bits = llvm.zext %narrow : i16 to i32
        %magnitude = llvm.and %bits, %unsigned : i32
        %shifted = llvm.shl %magnitude, %c13 : i32
        %normal = llvm.add %shifted, %rebias : i32
        %special = llvm.or %shifted, %all_ones : i32
        %places = llvm.sitofp %magnitude : i32 to f32
        %tiny = llvm.fmul %places, %last_place : f32
        %subnormal = llvm.bitcast %tiny : f32 to i32
        %is_subnormal = llvm.icmp "ult" %magnitude, %least_normal : i32
        %is_special = llvm.icmp "uge" %magnitude, %infinity : i32
        %finite = llvm.select %is_subnormal, %subnormal, %normal : i1, i32
        %value = llvm.select %is_special, %special, %finite : i1, i32
        %low_sign = llvm.and %bits, %sign_bit : i32
        %sign = llvm.shl %low_sign, %c16 : i32
        %signed = llvm.or %value, %sign : i32
        %result = llvm.bitcast %signed : i32 to f32
        llvm.return %result : f32"""
