"""Host code under @cute.jit runs on the CPU, so what it computes can be checked with no GPU."""

import importlib
import itertools
import os
import sys
import textwrap
from pathlib import Path

import cutlass
import numpy as np
from cutlass import cute
from cutlass.cute.runtime import from_dlpack, make_fake_compact_tensor, make_fake_tensor

TVM_FFI = "--enable-tvm-ffi"
ONE_THREAD = {"grid": (1, 1, 1), "block": (1, 1, 1)}
_numbers = itertools.count()


def written(function, *arguments, count=1, dtype=np.int64, wrap=from_dlpack, **keywords):
    """What function(out, ...) writes to out."""
    array = np.zeros(count, dtype)
    function(wrap(array), *arguments, **keywords)
    return array.tolist()


def out(count=1, dtype=cutlass.Int64):
    return make_fake_compact_tensor(dtype, (count,), memspace=cutlass.AddressSpace.generic)


def long_vector():
    shape, stride = (cute.sym_int64(),), (cute.sym_int64(),)
    return make_fake_tensor(cutlass.Int8, shape, stride, memspace=cutlass.AddressSpace.generic)


def of_length(length):
    return np.lib.stride_tricks.as_strided(np.zeros(1, np.int8), (length,), (0,))


def module(source, future=False):
    """Imported from a new file in the working folder."""
    name = f"program_{next(_numbers)}"
    start = "from __future__ import annotations\n" * future + "import cutlass\nfrom cutlass import cute\n"
    Path(f"{name}.py").write_text(start + textwrap.dedent(source))
    sys.path.insert(0, os.getcwd())
    importlib.invalidate_caches()
    return importlib.import_module(name)
