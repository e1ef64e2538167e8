"""On a machine with two kinds of GPU, a function that was compiled for the second cannot be called. For a GPU that is
absent, the error does not name the arch.

The DSL makes a function callable only if the first GPU runs it, and then fails unless every GPU loads it. With this
fix, one GPU that runs it is enough.
"""

import ctypes
from typing import Any

from cutlass_dsl_fixed.gpus import arch_names, local_gpu
from cutlass_dsl_fixed.gpus.absent_gpu import absent_gpu_error
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation

_FUNCTION = "cutlass.cutlass_dsl.cuda_jit_executor:CudaDialectJitCompiledFunction"
_NO_IMAGE_FOR_THE_DEVICE = 209


@wraps("cutlass.cutlass_dsl.cutlass:CutlassBaseDSL._runtime_can_run_compiled")
def ask_every_gpu(self: Any, runtime_arch: str | None, compiled_arch: str | None, *, original: Original) -> bool:
    """Until the program initialises CUDA, the GPU is taken to be here, since to ask would break forks."""
    if original(self, runtime_arch, compiled_arch) or local_gpu.awaits_initialisation():
        return True
    return compiled_arch is not None and _is_here(compiled_arch)


def _is_here(arch: str) -> bool:
    return any(arch_names.runs_on(arch, arch_names.capability(each)) for each in local_gpu.archs())


@wraps(f"{_FUNCTION}._get_cuda_init_and_load")
def load_on_the_gpus_that_take_it(self: Any, *, original: Original) -> tuple[Any, Any]:
    """TVM-FFI's loader does so by itself."""
    initialise, load = original(self)
    refusals = []

    def load_or_pass_over(packed: Any) -> None:
        """packed: the addresses of the library, the device and the status."""
        load(packed)
        status = ctypes.c_int32.from_address(packed[2])
        if status.value == _NO_IMAGE_FOR_THE_DEVICE:
            refusals.append(status.value)
            if len(refusals) < self.num_devices:
                status.value = 0

    return initialise, load_or_pass_over


@step(targets.BUILD_HOST_FUNCTION)
def note_the_stated_arch(compilation: Compilation) -> None:
    """For the error. Where CUTE_DSL_ARCH has the same arch, the DSL's own error names it."""
    compiled, arch, settings = compilation.result, compilation.options.gpu_arch, compilation.dsl.envar
    if (
        not (arch and compilation.compiler and hasattr(compiled, "engine"))
        or compilation.keywords.get("no_jit_engine")
        or arch == (arch_names.pinned_in(settings) or arch_names.from_variable(settings.prefix))
    ):
        return
    compiled._stated_arch = arch

    def refuse(*args: Any, **kwargs: Any) -> None:
        raise absent_gpu_error(arch)

    # A call through TVM-FFI does not pass `to`, and a wrapper of `__call__` would slow every launch.
    if compiled.engine is None and hasattr(compiled, "_kwargs_wrapper"):
        compiled._kwargs_wrapper = refuse
    elif compiled.engine is None and hasattr(compiled, "__move_handle_from__"):
        import tvm_ffi

        compiled.__move_handle_from__(tvm_ffi.convert(refuse))


@wraps(f"{_FUNCTION}.to")
def name_the_absent_gpu(self: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    """A function's first call passes here."""
    arch = getattr(self, "_stated_arch", None)
    if arch and self.engine is None:
        raise absent_gpu_error(arch)
    try:
        return original(self, *args, **kwargs)
    except Exception as error:
        if arch and local_gpu.is_initialised() and not _is_here(arch):
            raise absent_gpu_error(arch) from error
        raise
