"""quack's kernels, in place of those of examples/python_wheel."""

from cutlass import BFloat16, Float32
from quack.rmsnorm import _compile_rmsnorm_fwd
from quack.softmax import Softmax

from cutlass_dsl_fixed import aot

# A row of 65536 is shared by a cluster of blocks, from Hopper on.
VARIANTS = {
    f"{t.__name__}_{n}": {"dtype": t, "n": n} for t, n in [(BFloat16, 4096), (Float32, 1024), (BFloat16, 65536)]
}


def for_quack(arch):
    return {"QUACK_ARCH": arch, "QUACK_CACHE_ENABLED": 0}


@aot.export(variants=VARIANTS, environment=for_quack)
def softmax(arch, dtype, n):
    return aot.capture(Softmax.compile, dtype, dtype, n)


@aot.export(variants=VARIANTS, environment=for_quack)
def rmsnorm(arch, dtype, n):
    return aot.capture(_compile_rmsnorm_fwd, dtype, dtype, None, Float32, None, None, n, False, False, False, False)
