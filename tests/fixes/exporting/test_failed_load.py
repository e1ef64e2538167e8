import signal

from cutlass import cute

from fixes_support import ONE_THREAD, preload_runtime
from kernels import error_of


@cute.kernel
def idle():
    pass


@cute.jit
def launch():
    idle().launch(**ONE_THREAD)


def scenario():
    preload_runtime()
    cute.compile(launch, options="--gpu-arch sm_80 --enable-tvm-ffi").export_to_c("k.o", "k")
    function = cute.runtime.load_module("./k.o", enable_tvm_ffi=True).k
    first = error_of(function)  # There is no device.
    signal.alarm(5)
    second = error_of(function)
    signal.alarm(0)
    return ["cuda" in error.lower() for error in (first, second)]


def test_the_second_call_returns(fault):
    fault(scenario, cured=[True, True], error=f"^status -{signal.SIGALRM.value}:", CUDA_VISIBLE_DEVICES="")
