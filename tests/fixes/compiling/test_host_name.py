import cutlass
from cuda.bindings.driver import CUstream
from cutlass import cute

from fixes_support import ONE_THREAD


@cute.kernel
def show(n: cutlass.Int32, tile: cutlass.Constexpr):
    cute.printf("{}", n + tile)


@cute.jit
def launch(n: cutlass.Int32, pair, tile: cutlass.Constexpr, stream: CUstream):
    show(n, tile).launch(**ONE_THREAD, stream=stream)


def scenario():
    first, second = (cute.compile(launch, n, (n, n / 2), 64, CUstream(n), options="--gpu-arch sm_80") for n in (3, 7))
    return len({first.function_name, second.function_name}), "_64_" in first.function_name, list(first.kernel_info)


def test_only_constants_are_in_the_name(fault):
    kernels = ["kernel_cutlass_show__64_0"]
    fault(scenario, cured=(1, True, kernels), symptom=(2, True, kernels))
