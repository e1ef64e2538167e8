"""The header does not compile for a file named 'scale-f32', or a constant such as 1e+30.

The file name becomes the prefix, and constants end up in the function's name. The object keeps those symbols, by which
loaders find it. It gains functions with C names that forward to them, and the header calls these.
"""

import re
from typing import Any

from cutlass_dsl_fixed.cabi.c_names import c_name, scrubbed
from cutlass_dsl_fixed.ir import host_ir
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.exports import Clone


@wraps("cutlass.base_dsl.export.c_header_generator:CHeaderGenerator.__call__")
def spell_symbols_as_c_names(
    self: Any,
    symbol_prefix: str,
    export_module: Any,
    args_spec: Any,
    function_name: str,
    *args: Any,
    original: Original,
    **kwargs: Any,
) -> str:
    prefix, name = c_name(symbol_prefix), scrubbed(function_name)
    return original(self, prefix, export_module, args_spec, name, *args, **kwargs)


@step(targets.CLONE)
def add_c_named_entries(clone: Clone) -> None:
    called_by_header = re.escape(clone.prefix) + "_(cuda_init|cuda_load_to_device|_mlir_ciface_.*)"
    for name, function in () if clone.is_for_tvm_ffi else host_ir.functions(clone.module).items():
        if name != c_name(name) and re.fullmatch(called_by_header, name, re.DOTALL):
            host_ir.append(clone.module, _forwarder(c_name(name), name, function))


def _forwarder(name: str, callee: str, function: Any) -> str:
    """All three kinds of entry return a CUDA status."""
    types = [str(argument.type) for argument in function.regions[0].blocks[0].arguments]
    values = [f"%argument{index}" for index in range(len(types))]
    parameters = ", ".join(f"{value}: {each}" for value, each in zip(values, types, strict=True))
    return f"""
        llvm.func @{host_ir.quoted(callee)}({", ".join(types)}) -> i32
        llvm.func @{host_ir.quoted(name)}({parameters}) -> i32 {{
            %status = llvm.call @{host_ir.quoted(callee)}({", ".join(values)}) : ({", ".join(types)}) -> i32
            llvm.return %status : i32
        }}"""
