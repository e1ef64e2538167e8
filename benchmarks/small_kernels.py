"""A spec of KERNELS small kernels. As a script, it exports one of them for one arch, as users of stock do."""

import ctypes
import os
import sys

from cuda.bindings.driver import CUstream
from cutlass import Constexpr, Float32, cute
from cutlass.cute.runtime import find_runtime_libraries, make_fake_compact_tensor, make_fake_stream


@cute.kernel
def add_kernel(x: cute.Tensor, amount: Constexpr):
    i = cute.arch.block_idx()[0] * 128 + cute.arch.thread_idx()[0]
    if i < x.shape[0]:
        x[i] = x[i] + amount


@cute.jit
def add(x: cute.Tensor, amount: Constexpr, stream: CUstream):
    add_kernel(x, amount).launch(grid=((x.shape[0] + 127) // 128, 1, 1), block=(128, 1, 1), stream=stream)


def describe(arch, amount):
    return add, (make_fake_compact_tensor(Float32, (cute.sym_int(),)), amount, make_fake_stream())


if __name__ == "__main__":
    arch, amount, folder = sys.argv[1:]
    function, arguments = describe(arch, int(amount))
    ctypes.CDLL(find_runtime_libraries(enable_tvm_ffi=False)[0], ctypes.RTLD_GLOBAL)
    cute.compile(function, *arguments, options=f"--gpu-arch {arch}").export_to_c(folder, f"add_{amount}_{arch}")
else:
    from cutlass_dsl_fixed import aot

    aot.export(describe, name="add", variants={n: {"amount": n} for n in range(int(os.environ["KERNELS"]))})
