"""What the regression tests of the fixes share. None of them needs a GPU."""

import contextlib
import ctypes
import subprocess
import warnings
from pathlib import Path

import cutlass
from cuda.bindings.driver import CUstream
from cutlass import cute
from cutlass.cute.runtime import find_runtime_libraries, make_fake_compact_tensor, make_fake_stream

ONE_THREAD = {"grid": (1, 1, 1), "block": (1, 1, 1)}


@cute.kernel
def _store(x: cute.Tensor):
    x[0] = x.element_type(1)


@cute.jit
def store_one(x: cute.Tensor, stream: CUstream):
    _store(x).launch(**ONE_THREAD, stream=stream)


@cute.jit
def host_only(n: cutlass.Int32):
    cute.printf("{}", n)


def compile_store(options="--gpu-arch sm_80", tensor=None):
    tensor = tensor or make_fake_compact_tensor(cutlass.Float32, (cute.sym_int(),))
    return cute.compile(store_one, tensor, make_fake_stream(), options=options)


def runtime():
    return find_runtime_libraries(enable_tvm_ffi=False)[0]


def preload_runtime():
    """Lets an export for another arch work whether or not that fault is fixed."""
    ctypes.CDLL(runtime(), ctypes.RTLD_GLOBAL)


def header_of(compiled, name="k"):
    preload_runtime()
    compiled.export_to_c(".", name)
    return Path(f"{name}.h").read_text()


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout


@contextlib.contextmanager
def warnings_with(words):
    """Yields a list, which after the block holds the warnings that have these words."""
    found = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield found
    found += [str(each.message) for each in caught if words in str(each.message)]
