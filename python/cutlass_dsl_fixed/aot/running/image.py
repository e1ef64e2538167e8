"""Compiling one kernel for one arch. This runs in a worker, which ends with it."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...cabi.c_names import scrubbed
from ...ir import host_ir
from ...ir.kernel_resources import resources_of
from ..archs import Arch
from ..errors import BuildError
from .call import Argument, Call
from .image_options import options_text
from .spec import Kernel

_LOAD_ONCE = "cuda_dialect_init_library_once"
_ALREADY_LOADED = f"""
    llvm.func internal @{_LOAD_ONCE}(%0: !llvm.ptr, %1: !llvm.ptr, %2: !llvm.ptr, %3: !llvm.ptr) -> i32 {{
        %success = llvm.mlir.constant(0 : i32) : i32
        llvm.return %success : i32
    }}"""


@dataclass(frozen=True)
class Job:
    library: str
    kernel: Kernel
    arch: Arch
    tvm_ffi: bool
    cross_host: str | None
    environment: tuple[tuple[str, str], ...]

    def __str__(self) -> str:
        return f"{self.kernel.name} for {self.arch}"

    @property
    def function(self) -> str:
        return f"{self.library}_{self.kernel.name}"

    @property
    def symbol(self) -> str:
        return f"{self.library}__{self.kernel.name}__{self.arch}"


@dataclass
class Image:
    """What the dispatcher and the manifest need to know of an object."""

    entry: str
    loader_prefix: str | None  # None where the function launches no kernel.
    arguments: list[Argument]
    resources: list[dict[str, Any]] | None  # Of each kernel, for the manifest. None if the binary cannot be read.


def compile_image(job: Job, folder: Path, round_the_compile: AbstractContextManager[None]) -> Image | None:
    """Write `folder/<symbol>.o`, unless the spec leaves this arch out."""
    from cutlass._mlir import ir
    from cutlass.cutlass_dsl import CuTeDSL

    # Helpers that a spec calls outside the compile then see the target's arch, not this machine's.
    os.environ["CUTE_DSL_ARCH"] = str(job.arch)
    settings = CuTeDSL._get_dsl().envar
    settings.arch, settings.enable_tvm_ffi = str(job.arch), False
    returned = job.kernel.export(str(job.arch), **job.kernel.keywords)
    if returned is None:
        return None
    call = Call(returned)
    options = options_text(job.kernel.export, str(job.arch), job.tvm_ffi, job.cross_host)
    with round_the_compile:
        compiled = call.compile(options, job.kernel.export)
    if getattr(compiled, "total_added_arguments", 0):
        raise BuildError("the compiler added workspace arguments, which have no C declaration")
    with compiled.ir_module.context, ir.Location.unknown():
        arguments = call.tvm_ffi_arguments(compiled) if job.tvm_ffi else call.c_arguments(compiled)

    resources = _resources(compiled)
    path, functions = folder / f"{job.symbol}.o", host_ir.functions(compiled.ir_module)
    if job.tvm_ffi:
        # The object would load itself on every device and fail on any of another arch. The dispatcher loads it.
        if _LOAD_ONCE in functions:
            host_ir.define(compiled.ir_module, _LOAD_ONCE, _ALREADY_LOADED)
        compiled.export_to_c(path, job.symbol)
        entry, prefix = f"__tvm_ffi_{job.symbol}", f"__cute_internal_{job.symbol}"
    else:
        _require_all_described(arguments, functions[compiled.function_name])
        path.write_bytes(compiled.dump_to_object(job.symbol))
        entry, prefix = f"_mlir_{job.symbol}__mlir_ciface_{scrubbed(compiled.function_name)}", job.symbol
    return Image(entry, prefix if "cuda_init" in functions else None, arguments, resources)


def _resources(compiled: Any) -> list[dict[str, Any]] | None:
    try:
        kernels = resources_of(compiled)
    except ValueError:  # The library works without these numbers.
        return None
    return [{name: value for name, value in vars(each).items() if name != "cubin"} for each in kernels]


def _require_all_described(arguments: list[Argument], function: Any) -> None:
    passed, read = sum(len(each.field_defaults) for each in arguments), len(function.regions[0].blocks[0].arguments)
    if passed != read:
        raise BuildError(f"its code reads {read} values, and its arguments describe {passed}. Pass simpler arguments.")
