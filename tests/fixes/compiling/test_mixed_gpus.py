import ctypes
import re

from cuda.bindings.driver import CUstream
from cutlass import Int64, cute

import kernels as k
from c_tools import ARCHIVE, INCLUDES, NO_BACKTRACE, shared_library
from c_tools import stand_in as played_runtime
from harness import fresh


@cute.jit
def with_a_default(n: Int64, threads: int = 1):
    k.show(n, n, n, n).launch(grid=(1, 1, 1), block=(threads, 1, 1))


def scenario():
    def is_callable(arch, more=""):
        return k.compile_report(f"--gpu-arch {arch} {more}").engine is not None

    def names_the_archs(function, *arguments):
        words = " ".join(k.error_of(function, *arguments).split())
        return bool(re.search("for sm_100a.*only sm_90, sm_120.*CUTE_DSL_ARCH", words)) and "bug" not in words

    too_early_to_tell = k.compile_report("--gpu-arch sm_100a")
    ctypes.CDLL("libcuda.so.1").cuInit(0)
    absent, ffi = "--gpu-arch sm_100a", "--enable-tvm-ffi"
    return {
        "callable": [is_callable("sm_120a"), is_callable("sm_120", ffi), is_callable("sm_100a")],
        "named": [
            names_the_archs(too_early_to_tell, 1, 1, CUstream(0)),
            names_the_archs(k.compile_report(absent), 1, 1, CUstream(0)),
            names_the_archs(k.compile_report(f"{absent} {ffi}"), 1, 1, CUstream(0)),
            names_the_archs(cute.compile(with_a_default, 1, 1, options=f"{absent} {ffi}"), 1),
        ],
    }


def test_any_gpu_here_will_do_and_an_absent_one_is_named(fault, stand_in):
    fault(
        scenario,
        cured={"callable": [True, True, False], "named": [True] * 4},
        symptom={"callable": [False] * 3, "named": [False] * 4},
        LD_LIBRARY_PATH=stand_in,
        GPUS="90:132,120:170",
        CUTE_DSL_ARCH="sm_90a",
        cold=True,
        **NO_BACKTRACE,
    )


def test_one_gpu_that_loads_it_is_enough():
    def export():
        import kernels as k

        k.compile_report("--gpu-arch sm_120a").export_to_c(".", "k")

    def call():
        import ctypes
        import os

        from cuda.bindings.driver import CUstream

        import kernels as k

        ctypes.CDLL("./k.so").cudaSetDevice(1)
        function = k.load_module("./k.so").k
        function.num_devices = 3
        os.environ["DEVICES"] = "90,80,90"
        error = k.error_of(function, 1, 1, CUstream(0))
        os.environ["DEVICES"] = "90,120,80"
        return "209" in error, function(1, 1, CUstream(0))

    fresh(export)
    shared_library("k.so", "", *INCLUDES, "k.o", ARCHIVE, *played_runtime(), "-Wl,-Bsymbolic")
    done = fresh(call)
    assert done.value == (True, 0)
    assert "sm_120a: 1 2 3 4" in done.stdout + done.stderr
