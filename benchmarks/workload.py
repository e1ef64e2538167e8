"""One measurement in one process, printed as JSON. compare.py runs this."""

import ctypes
import gc
import json
import resource
import sys
import tempfile
import time
import timeit
from pathlib import Path

import cutlass
from cutlass import Float16, Float32, cute
from cutlass.cute.runtime import find_runtime_libraries, make_fake_stream, make_fake_tensor, make_ptr

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def tensor(dtype, contiguous, rank):
    shape = [cute.sym_int(divisibility=64) for _ in range(rank)]
    strides = [1 if mode == contiguous else cute.sym_int(64, divisibility=8) for mode in range(rank)]
    return make_fake_tensor(dtype, tuple(shape), tuple(strides), assumed_align=16)


def kernel(name, checkout):
    """The arguments of cute.compile, and the arch. Upstream's kernels get the defaults of their command lines."""
    if name == "example":
        sys.path.append(str(EXAMPLES / "cmake_gemm"))
        from gemm_kernels import hopper_gemm

        return [hopper_gemm, *(tensor(dtype, 1, 2) for dtype in (Float16, Float16, Float32))], "sm_90a"
    pattern = {"gemm": "hopper/**/dense_gemm.py", "attention": "ampere/**/flash_attention_v2.py"}[name]
    sys.path.append(str(min(Path(checkout, "examples/python/CuTeDSL").rglob(pattern)).parent))
    if name == "gemm":
        from dense_gemm import HopperWgmmaGemmKernel

        return [HopperWgmmaGemmKernel(Float32, (128, 128), (1, 1)), *(tensor(Float16, 1, 3) for _ in "abc")], "sm_90a"
    from flash_attention_v2 import FlashAttentionForwardAmpere

    attention = FlashAttentionForwardAmpere(128, 128, 64, 128)
    return [attention, *(tensor(cutlass.BFloat16, 3, 4) for _ in "qkvo"), Float32(1)], "sm_80"


def compile_and_export(name, checkout):
    arguments, arch = kernel(name, checkout)
    traced = []
    gc.collect()  # Or the full collection that the import has made due falls in one side's time by chance.
    start = time.perf_counter()
    compiled = cute.compile(
        *arguments,
        make_fake_stream(),
        options=f"--gpu-arch {arch}",
        trace_finalize_hooks=lambda *_: traced.append(time.perf_counter() - start),
    )
    result = {"compile": time.perf_counter() - start, "trace": traced[0]}
    result["memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Stock cannot export for another arch without this.
    ctypes.CDLL(find_runtime_libraries(enable_tvm_ffi=False)[0], ctypes.RTLD_GLOBAL)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        compiled.export_to_c(folder, "k")
        return result | {"export": time.perf_counter() - start}


@cute.kernel
def idle(data: cute.Pointer):
    pass


@cute.jit
def launch_idle(data: cute.Pointer):
    idle(data).launch(grid=(1, 1, 1), block=(1, 1, 1))


def launch():
    pointer = make_ptr(Float32, 256, cutlass.AddressSpace.gmem)
    compiled = cute.compile(launch_idle, pointer)
    return {"launch": min(timeit.repeat(lambda: compiled(pointer), number=500, repeat=200)) / 500}


if __name__ == "__main__":
    print(json.dumps(launch() if sys.argv[1] == "launch" else compile_and_export(*sys.argv[1:])))
