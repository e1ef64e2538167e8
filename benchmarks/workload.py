"""One measurement in one process, printed as JSON. compare.py runs this."""

import ctypes
import functools
import gc
import importlib
import inspect
import json
import os
import resource
import sys
import tempfile
import time
import timeit
from pathlib import Path
from unittest import mock

import cutlass
from cutlass import Float16, Float32, cute
from cutlass.cute.runtime import find_runtime_libraries, from_dlpack, make_fake_stream, make_fake_tensor, make_ptr
from measuring import ROWS, real_kernels

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
RANKS = 8
# compare.py sets this for CPU time, which other work on the machine disturbs less.
clock = time.process_time if os.environ.get("MEASURE_CPU_TIME") else time.perf_counter


def tensor(dtype, contiguous, rank):
    shape = [cute.sym_int(divisibility=64) for _ in range(rank)]
    strides = [1 if mode == contiguous else cute.sym_int(64, divisibility=8) for mode in range(rank)]
    return make_fake_tensor(dtype, tuple(shape), tuple(strides), assumed_align=16)


def kernel(name, checkout):
    """The arguments of cute.compile. Upstream's kernels get the defaults of their command lines."""
    if name == "example":
        sys.path.append(str(EXAMPLES / "cmake_gemm"))
        from gemm_kernels import hopper_gemm

        return [hopper_gemm, *(tensor(dtype, 1, 2) for dtype in (Float16, Float16, Float32))]
    pattern = "ampere/**/flash_attention_v2.py" if name == "attention" else "hopper/**/dense_gemm.py"
    sys.path.append(str(min(Path(checkout, "examples/python/CuTeDSL").rglob(pattern)).parent))
    if name == "attention":
        from flash_attention_v2 import FlashAttentionForwardAmpere

        attention = FlashAttentionForwardAmpere(128, 128, 64, 128)
        return [attention, *(tensor(cutlass.BFloat16, 3, 4) for _ in "qkvo"), Float32(1)]
    from dense_gemm import HopperWgmmaGemmKernel

    return [HopperWgmmaGemmKernel(Float32, (128, 128), (1, 1)), *(tensor(Float16, 1, 3) for _ in "abc")]


def timed(function, seconds, *, collects=True):
    @functools.wraps(function)
    def replacement(*arguments, **keywords):
        if collects and not seconds:
            gc.collect()  # Or the full collection that the imports have made due falls in one side's time by chance.
        start = clock()
        result = function(*arguments, **keywords)
        seconds.append(clock() - start)
        return result

    return replacement


def time_calls_of(place, **options):
    """`place` is module:attribute. The list that is returned gets the seconds of each call."""
    module, _, name = place.partition(":")
    *owners, name = name.split(".")
    owner, seconds = functools.reduce(getattr, owners, importlib.import_module(module)), []
    setattr(owner, name, timed(getattr(owner, name), seconds, **options))
    return seconds


def quack_gemm(capability):
    """A persistent one, which asks about the GPU."""
    import torch
    from corpus import imaginary_gpu

    imaginary_gpu.install(f"sm_{capability}a")
    tensors = (torch.empty(1, 4096, 4096, dtype=torch.bfloat16) for _ in range(3))
    with mock.patch("quack.gemm.launch_gemm"):
        sys.modules["quack.gemm"].gemm(*tensors, None, None, 128, 128, 2, 1, persistent=True)


def of_a_library(row):
    """Through the library's own entry point, with its cache on or off as the variables say."""
    compiles = []
    cute.compile = timed(cute.compile, compiles)
    if os.environ.get("IMPORT_TVM_FFI"):
        import tvm_ffi  # noqa: F401  As any program that calls the result has.
    loads = time_calls_of(row.own_cache) if row.own_cache else []
    (globals().get(row.function) or getattr(real_kernels, row.function))(real_kernels.capability_of(row.arch))
    if row.fingerprint and loads and not compiles:  # The library takes it during its import, where it is not timed.
        module, _, name = row.fingerprint.partition(":")
        timed(inspect.unwrap(getattr(sys.modules[module], name)), loads)()
    return {"compile": sum(compiles), "own cache": None if compiles else sum(loads)}


def of_an_example(name, checkout):
    options, seconds = "--enable-tvm-ffi" * name.endswith("tvm-ffi"), []
    if options:
        import tvm_ffi  # noqa: F401  As any program that calls the result has.
    compiled = timed(cute.compile, seconds)(*kernel(name, checkout), make_fake_stream(), options=options)
    result = {"compile": seconds[0], "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}
    if name != "example":
        return result
    # Stock cannot export for another arch without this.
    ctypes.CDLL(find_runtime_libraries(enable_tvm_ffi=False)[0], ctypes.RTLD_GLOBAL)
    with tempfile.TemporaryDirectory() as folder:
        timed(compiled.export_to_c, seconds)(folder, "k")
    return result | {"export": seconds[1]}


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


@cute.jit
def store(out: cute.Tensor, n: cutlass.Int32):
    out[0] = n + 1


def repeated_call():
    """Host code alone, so that it runs with no GPU."""
    import numpy

    out = from_dlpack(numpy.zeros(1, numpy.int32))
    store(out, 1)
    return {"call": min(timeit.repeat(lambda: store(out, 1), number=20, repeat=30, timer=clock)) / 20}


def of_later_kernels():
    """The mean over ten more of quack's softmax, once the first has paid for what a process does only once."""
    from quack.softmax import Softmax

    seconds = []
    cute.compile = timed(cute.compile, seconds)
    for number in range(11):
        Softmax.compile(cutlass.BFloat16, cutlass.BFloat16, 4096 + 256 * number)
    return {"compile": sum(seconds[1:]) / 10}


def of_ranks():
    """The CPU time of their compiles together. They are forked after the imports, and so start at once."""
    importlib.import_module("flash_attn.cute")
    importlib.import_module("torch._subclasses.fake_tensor")
    reader, writer = os.pipe()
    for _ in range(RANKS):
        if not os.fork():
            os.write(writer, b"%f " % of_a_library(ROWS["flash-forward"])["compile"])
            os._exit(0)
    os.close(writer)
    with open(reader) as times:
        seconds = [*map(float, times.read().split())]
    assert len(seconds) == RANKS
    return {"compile": sum(seconds)}


def measure(name, checkout=""):
    if name == "ranks":
        return of_ranks()
    if name == "call":
        return repeated_call()
    if name == "launch":
        return launch()
    if name == "later":
        return of_later_kernels()
    is_direct = os.environ.get("CUTLASS_DSL_FIXED_CACHE") == "direct"
    look_ups = time_calls_of("cutlass_dsl_fixed.cache.direct.lookup:Lookup.find", collects=False) if is_direct else []
    result = of_a_library(ROWS[name]) if ROWS[name].function else of_an_example(name, checkout)
    return result | {"look-up": sum(look_ups)}


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])), flush=True)
    os._exit(0)  # PyTorch takes a second to shut down.
