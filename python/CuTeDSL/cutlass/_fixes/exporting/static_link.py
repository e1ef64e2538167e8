"""Linking fails with an undefined reference to CuteDSLRT_TVMFFISetRaisedCudaError.

The static runtime lacks two error reporters, so exported TVM-FFI objects get their own. The kind and the text of the
errors are those of the shared runtime, since the DSL's Python parses them.
"""

import re

from cutlass_dsl_fixed.ir import host_ir
from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.exports import Clone

IS_ESSENTIAL = True
UPSTREAM_REPORT = 3635

_TEXT_BYTES = 2048
_LAUNCH_TEXT = (
    "kind=cuda_launch;api=cudaLaunchKernelExC;error_name=cudaErrorInvalidValue;error_string=invalid argument;"
    "grid=%d,%d,%d;block=%d,%d,%d;block_threads=%d;dynamic_smem_bytes=%lld;stream=unknown;device=%d;"
    "max_threads_per_block=%d;max_block_dim=%d,%d,%d;max_grid_dim=%d,%d,%d;max_shared_mem_per_block_bytes=%d;"
    "max_shared_mem_per_block_optin_bytes=%d;violation=%s;source_file=%s;source_line=%d;source_col=%d;"
    "source_end_col=%d"
)
# For each reporter: the fixed parts of its message, then the format of the last part.
_MESSAGES = {
    "CuteDSLRT_TVMFFISetRaisedCudaError": ("CUDA Error Code: ", "%d"),
    "CuteDSLRT_TVMFFISetRaisedCudaLaunchError": ("CUDA Error Code: ", "1", _LAUNCH_TEXT),
}


@step(targets.CLONE, since="4.7.0", until="4.8.1")
def embed_error_reporters(clone: Clone) -> None:
    from cutlass._mlir import ir

    for name, declaration in host_ir.functions(clone.module).items():
        if name in _MESSAGES:
            own_name = f"{clone.prefix}_{name}"
            _, *types = re.findall(r"\b(?:ptr|i\d+)\b", str(declaration.attributes["function_type"]))
            types = [each.replace("ptr", "!llvm.ptr") for each in types]
            host_ir.append(clone.module, _reporter(own_name, types, _MESSAGES[name]))
            ir.SymbolTable.replace_all_symbol_uses(name, own_name, clone.module.operation)
            declaration.erase()


def _reporter(name: str, types: list[str], message: tuple[str, ...]) -> str:
    """`void name(set, values...)`: format the values and call `set(kind, parts, count)`."""
    texts = {"kind": "CUDADialectError", "empty": "", "format": message[-1]}
    texts |= {f"part{index}": text for index, text in enumerate(message[:-1])}
    symbols = {role: "@" + host_ir.quoted(f"{name}.{role}") for role in texts}
    parameters = "".join(f", %given{index}: {each}" for index, each in enumerate(types))
    values = [f"%{'shown' if each == '!llvm.ptr' else 'given'}{index}" for index, each in enumerate(types)]
    parts = [f"%part{index}" for index in range(len(message) - 1)] + ["%text"]

    lines = ["llvm.func @snprintf(!llvm.ptr, i64, !llvm.ptr, ...) -> i32"]
    for role, text in texts.items():
        lines.append(f"llvm.mlir.global private constant {symbols[role]}({host_ir.quoted(text + chr(0))})")
    lines.append(f"llvm.func internal @{host_ir.quoted(name)}(%set: !llvm.ptr{parameters}) attributes {{no_inline}} {{")
    lines += [f"%{role} = llvm.mlir.addressof {symbol} : !llvm.ptr" for role, symbol in symbols.items()]
    lines.append(f"""
        %null = llvm.mlir.zero : !llvm.ptr
        %size = llvm.mlir.constant({_TEXT_BYTES} : i64) : i64
        %count = llvm.mlir.constant({len(parts)} : i32) : i32
        %text = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
        %parts = llvm.alloca %count x !llvm.ptr : (i32) -> !llvm.ptr""")
    for index in (index for index, each in enumerate(types) if each == "!llvm.ptr"):
        lines.append(f"""
            %absent{index} = llvm.icmp "eq" %given{index}, %null : !llvm.ptr
            %shown{index} = llvm.select %absent{index}, %empty, %given{index} : i1, !llvm.ptr""")
    lines.append(f"""
        %length = llvm.call @snprintf(%text, %size, %format, {", ".join(values)})
            vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, {", ".join(types)}) -> i32""")
    for index, part in enumerate(parts):
        lines.append(f"""
            %slot{index} = llvm.getelementptr %parts[{index}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
            llvm.store {part}, %slot{index} : !llvm.ptr, !llvm.ptr""")
    lines.append("llvm.call %set(%kind, %parts, %count) : !llvm.ptr, (!llvm.ptr, !llvm.ptr, i32) -> ()")
    return "\n".join([*lines, "llvm.return", "}"])
