"""The GPU binaries and the launches in a compiled module, which is in MLIR's LLVM dialect."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..util.cubins import ELF, FATBIN, cubins_in

_LAUNCH = "_cudaLaunchKernelEx"  # It takes the address of a cudaLaunchConfig_t, and a kernel.
_DYNAMIC_SHARED_FIELD = [0, 2]
_WIDENINGS = ("llvm.sext", "llvm.zext")


def cubins(module: Any) -> list[bytes]:
    """Raises ValueError if one cannot be read."""
    constants = (view.attributes for view in module.body.operations if view.operation.name == "llvm.mlir.global")
    contents = (getattr(each["value"], "value_bytes", b"") for each in constants if "value" in each)
    return [cubin for content in contents if content.startswith((FATBIN, ELF)) for cubin in cubins_in(content)]


def dynamic_shared_bytes(module: Any) -> dict[str, int | None]:
    """By kernel, the most that any of its launches asks for. None unless all ask for a constant."""
    from cutlass._mlir import ir

    asked: dict[str, list[Any]] = defaultdict(list)

    def visit(operation: Any) -> Any:
        if operation.name == "llvm.call" and "callee" in (attributes := operation.attributes):
            is_a_launch = attributes["callee"].value == _LAUNCH
            if is_a_launch and (address := _source(_source(operation, 1, "llvm.load"), 0, "llvm.mlir.addressof")):
                # The variable is named after the GPU module and the kernel.
                kernel = address.attributes["global_name"].value.removeprefix("kernels_")
                asked[kernel] += [_constant(store) for store in _stores_of_the_size(operation)] or [None]
        return ir.WalkResult.ADVANCE

    with module.context:
        module.operation.walk(visit)
    return {kernel: None if None in sizes else max(sizes) for kernel, sizes in asked.items()}


def _stores_of_the_size(launch: Any) -> Iterator[Any]:
    """The address of the launch's configuration reaches it through an array of one pointer."""
    array = _source(_source(_source(launch, 0, "llvm.load"), 0, "llvm.getelementptr"), 0, "llvm.alloca")
    for element in _users(array, "llvm.getelementptr"):
        for store in _users(element, "llvm.store"):
            for field in _users(_source(store, 0, "llvm.alloca"), "llvm.getelementptr"):
                if list(field.attributes["rawConstantIndices"]) == _DYNAMIC_SHARED_FIELD:
                    yield from _users(field, "llvm.store")


def _constant(user: Any) -> int | None:
    """The value of its first operand."""
    constant = _source(_source(user, 0, *_WIDENINGS) or user, 0, "llvm.mlir.constant")
    return None if constant is None else int(constant.attributes["value"].value)


def _source(user: Any, index: int, *names: str) -> Any:
    """The operation that makes an operand, if it has one of these names. None leads to None."""
    maker = None if user is None else getattr(user.operands[index].owner, "operation", None)
    return maker if maker is not None and maker.name in names else None


def _users(maker: Any, name: str) -> list[Any]:
    users = () if maker is None else (use.owner.operation for use in maker.results[0].uses)
    return [each for each in users if each.name == name]
