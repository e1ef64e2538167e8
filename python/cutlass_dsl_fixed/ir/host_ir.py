"""Reading and extending the host side of a compiled module, which is in MLIR's LLVM dialect."""

import io
from typing import Any


def functions(module: Any) -> dict[str, Any]:
    """The module's functions and declarations, by name."""
    operations = (view.operation for view in module.body.operations)
    return {each.attributes["sym_name"].value: each for each in operations if each.name == "llvm.func"}


def quoted(text: str) -> str:
    """An MLIR string literal, or with "@" before it a symbol."""
    return '"' + "".join(f"\\{byte:02X}" for byte in text.encode()) + '"'


def append(module: Any, source: str) -> None:
    """Add the operations in `source`. It declares what it calls; declarations that the module has are left out."""
    from cutlass._mlir import ir

    present = functions(module)
    addition = ir.Module.parse(source, module.context)
    repeated = [each for name, each in functions(addition).items() if name in present]
    for operation in repeated:
        operation.erase()
    for operation in list(addition.body.operations):
        module.body.append(operation)


def define(module: Any, name: str, source: str) -> None:
    """As `append`, where `source` defines the function `name`, which the module already declares or defines."""
    functions(module)[name].erase()
    append(module, source)


def prepend_to_function(module: Any, name: str, source: str) -> None:
    """As `define`, where the old body takes the place of the block that the new one's first branch names last.

    A second function would do, but the DSL exports a symbol for each, even an internal one.
    """
    old = functions(module)[name].detach_from_parent()
    append(module, source)
    body = functions(module)[name].regions[0]
    blocks, (*_, branch) = list(old.regions[0].blocks), body.blocks[0].operations
    for block in blocks:
        block.append_to(body)
    branch.successors[len(branch.successors) - 1] = blocks[0]
    old.erase()


def mutex(name: str) -> str:
    """Declares a `pthread_mutex_t`, which starts as zeros and takes at most 48 bytes, and the calls for it."""
    return f"""
        llvm.func @pthread_mutex_lock(!llvm.ptr) -> i32
        llvm.func @pthread_mutex_unlock(!llvm.ptr) -> i32
        llvm.mlir.global private @{name}(dense<0> : tensor<8xi64>) : !llvm.array<8 x i64>"""


def bytecode(module: Any) -> bytes:
    buffer = io.BytesIO()
    module.operation.write_bytecode(buffer)
    return buffer.getvalue()
