"""Putting a stored module in the place of the one being compiled."""

from typing import Any

from ..failures import report


def is_bytecode(stored: bytes | None) -> bool:
    return stored is not None and stored.startswith(b"ML\xefR")


def parsed(stored: bytes | None, context: Any) -> Any:
    """None if there is no module in it."""
    from cutlass._mlir import ir

    try:
        return ir.Module.parse(stored, context) if stored else None
    except Exception as error:  # To compile is always right.
        report(error)
        return None


def restore(module: Any, stored: bytes | None) -> bool:
    if (compiled := parsed(stored, module.context)) is not None:
        fill(module, compiled)
    return compiled is not None


def fill(module: Any, compiled: Any) -> None:
    """In place, as the passes work."""
    body = module.body
    for operation in list(body.operations):
        operation.operation.erase()
    for operation in list(compiled.body.operations):
        body.append(operation)
    attributes, wanted = module.operation.attributes, compiled.operation.attributes
    for name in [attributes[index].name for index in range(len(attributes))]:
        del attributes[name]
    for index in range(len(wanted)):
        attributes[wanted[index].name] = wanted[index].attr


def is_tvm_ffi_hook(hook: Any) -> bool:
    """Whether this is the DSL's step after the passes that adds a function's TVM-FFI entry point."""
    return "tvm_ffi_spec_params" in getattr(getattr(hook, "__code__", None), "co_freevars", ())
