"""After a compile with --gpu-arch, a forked child gets error 3 from cuInit, which breaks data loaders.

The DSL initialises CUDA to ask for this machine's GPU, only to decide whether the result should be callable. Where the
arch is stated, this makes the result callable without asking.
"""

from collections.abc import Iterator

from cutlass_dsl_fixed.gpus import arch_names, local_gpu
from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation

NEEDS = ("arch",)


@step(*targets.BUILD)
def assume_the_stated_gpu_is_here(compilation: Compilation) -> Iterator[None]:
    arch, settings = compilation.options.gpu_arch, compilation.dsl.envar
    if (
        not arch
        or arch_names.pinned_in(settings)
        or arch_names.from_variable(settings.prefix)
        or not local_gpu.awaits_initialisation()
    ):
        yield
        return
    before, settings._arch = getattr(settings, "_arch", None), arch
    try:
        yield
    finally:
        settings._arch = before
