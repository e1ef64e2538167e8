"""Small kernels for scenarios."""

import cutlass
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int64, cute
from cutlass.cute.runtime import find_runtime_libraries, load_module, make_fake_stream, make_fake_tensor

__all__ = ["cute", "cutlass", "load_module"]

ONE_THREAD = {"grid": (1, 1, 1), "block": (1, 1, 1)}
PLAIN = "--gpu-arch sm_90a"
TVM_FFI = f"{PLAIN} --enable-tvm-ffi"


@cute.kernel
def _scale(a: Float32, x: cute.Tensor):
    i = cute.arch.block_idx()[0] * 128 + cute.arch.thread_idx()[0]
    if i < x.shape[0]:
        x[i] = (a * x[i]).to(x.element_type)


@cute.jit
def scale(a: Float32, x: cute.Tensor, stream: CUstream):
    _scale(a, x).launch(grid=((x.shape[0] + 127) // 128, 1, 1), block=(128, 1, 1), stream=stream)


@cute.kernel
def show(a: Int64, b: Int64, c: Int64, d: Int64):
    """The stand-in CUDA runtime prints these four."""
    cute.printf("{} {} {} {}", a, b, c, d)


@cute.jit
def report(n: Int64, threads: cutlass.Int32, stream: CUstream):
    show(n, n + 1, n + 2, n + 3).launch(grid=(1, 1, 1), block=(threads, 1, 1), stream=stream)


@cute.jit
def host_only(n: cutlass.Int32):
    cute.printf("n={}", n)


def scale_arguments(dtype=Float32, stride=1):
    return Float32(0), make_fake_tensor(dtype, (cute.sym_int(),), (stride,)), make_fake_stream()


def report_arguments():
    return Int64(0), cutlass.Int32(1), make_fake_stream()


def compile_scale(options=PLAIN, **keywords):
    return cute.compile(scale, *scale_arguments(), options=options, **keywords)


def compile_report(options=PLAIN):
    return cute.compile(report, *report_arguments(), options=options)


def runtime():
    return find_runtime_libraries(enable_tvm_ffi=False)[0]


def mapped(name):
    with open("/proc/self/maps") as maps:
        return sorted({line.split(maxsplit=5)[-1].strip() for line in maps if name in line})


def error_of(action, *arguments, **keywords):
    try:
        action(*arguments, **keywords)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    raise AssertionError("nothing was raised")
