"""The registers and memory that a compiled function's kernels use, read with no GPU."""

from dataclasses import dataclass, field
from typing import Any

from ..util.cubins import footprints
from . import gpu_code


@dataclass(frozen=True)
class KernelResources:
    """What `resources` returns for each kernel. Printing it gives a summary of one line.

    name: the kernel's key in the compiled function's `kernel_info`.
    registers: the registers of each thread.
    local_bytes: the local memory of each thread, for spilled registers and arrays that could not stay in registers.
    shared_bytes: the static shared memory of each block.
    dynamic_shared_bytes: the dynamic shared memory of each block, or None if it is known only at run time.
    cubin: the GPU binary, as bytes. It holds the function's other kernels too.
    """

    name: str
    registers: int
    local_bytes: int
    shared_bytes: int
    dynamic_shared_bytes: int | None
    cubin: bytes = field(repr=False)

    def __str__(self) -> str:
        dynamic = "set at run time" if self.dynamic_shared_bytes is None else f"{self.dynamic_shared_bytes} bytes"
        return (
            f"{self.name}: {self.registers} registers, local memory {self.local_bytes} bytes, "
            f"static shared memory {self.shared_bytes} bytes, dynamic shared memory {dynamic}"
        )


def resources_of(compiled: Any) -> list[KernelResources]:
    if (module := getattr(compiled, "ir_module", None)) is None:
        raise TypeError(
            f"resources() takes the result of cute.compile, and this {type(compiled).__name__} has no compiled module. "
            "A function that was loaded from an object file, as from a library's own cache, has none: compile it anew."
        )
    # The DSL enters each kernel there as it traces the launch.
    order = {name: index for index, name in enumerate(compiled.kernel_info)}
    try:
        found = [(name, each, cubin) for cubin in gpu_code.cubins(module) for name, each in footprints(cubin).items()]
        dynamic = gpu_code.dynamic_shared_bytes(module)
        if missing := (dynamic.keys() if found else order.keys()) - {name for name, _, _ in found}:
            raise ValueError(f"there is no machine code for {min(missing)}")
    except ValueError as error:
        raise ValueError(f"cannot read the resources of {compiled.function_name}: {error}.") from None
    kernels = [KernelResources(name, *each, dynamic.get(name), cubin) for name, each, cubin in found]
    return sorted(kernels, key=lambda kernel: order.get(kernel.name, len(order)))
