"""The same kinds in kernels. `--compile-only` rehearses them where there is no GPU."""

import sys
import unittest

import numpy as np
from cuda.bindings import driver
from cutlass import (
    AddressSpace,
    BFloat16,
    Boolean,
    Constexpr,
    Float32,
    Int8,
    Int32,
    Int64,
    Uint8,
    Uint32,
    Uint64,
    const_expr,
    cute,
)
from cutlass.cute.runtime import make_ptr

LONG = 5_000_000_000
IS_REHEARSAL = "--compile-only" in sys.argv


def checked(answer):
    status, *values = answer
    assert status == driver.CUresult.CUDA_SUCCESS, status
    return values[0] if values else None


def setUpModule():
    if not IS_REHEARSAL:
        checked(driver.cuInit(0))
        checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(checked(driver.cuDeviceGet(0))))))


def on_the_gpu(array, dtype):
    address = 256 if IS_REHEARSAL else checked(driver.cuMemAlloc(array.nbytes))
    if not IS_REHEARSAL:
        checked(driver.cuMemcpyHtoD(address, array.ctypes.data, array.nbytes))
    return make_ptr(dtype, int(address), AddressSpace.gmem), address


class Kernels(unittest.TestCase):
    def assert_writes(self, wanted, host, *arguments):
        got = np.zeros(len(wanted), np.int64)
        pointer, address = on_the_gpu(got, Int64)
        compiled = cute.compile(host, pointer, *arguments)
        if not IS_REHEARSAL:
            compiled(pointer, *arguments)
            checked(driver.cuMemcpyDtoH(got.ctypes.data, address, got.nbytes))
            self.assertEqual(got.tolist(), wanted)

    def test_an_atomic_before_and_or_runs_once_for_each_thread(self):
        @cute.kernel
        def kernel(o):
            if cute.arch.atomic_add(o.iterator, Int64(1)) == 0 and o[4] == 0:
                cute.arch.atomic_add(o.iterator + 1, Int64(1))
            if cute.arch.atomic_add(o.iterator + 2, Int64(1)) < 5 or o[4] != 0:
                cute.arch.atomic_add(o.iterator + 3, Int64(1))

        @cute.jit
        def host(out):
            kernel(cute.make_tensor(out, 5)).launch(grid=(1, 1, 1), block=(32, 1, 1))

        self.assert_writes([32, 1, 32, 5, 0], host)

    def test_unsigned_parameters_views_and_loops(self):
        @cute.kernel
        def kernel(o, t, n, first, wide, minus: Int32):
            o[0] = Int64(n >> 1)
            o[1] = Int64(cute.domain_offset(1, t)[0])
            o[2] = Int64(cute.local_tile(t, (2,), (1,))[0])
            for i in range(first, first + 4):
                o[3] += 1
                o[4] = Int64(i)
            for i in range(n, first, -1_000_000_000):
                o[5] += Int64(i)
            o[6] = Int64(t.load().reduce(cute.ReductionOp.MAX, 0, 0))
            o[7] = Int64(t.load().to(Int8).reduce(cute.ReductionOp.MIN, 0, 0))
            best = minus
            for _ in range(cute.arch.block_dim()[0]):
                best = max(best, n)
            o[8] = Int64(best)
            o[9] = Int64(n > minus) + Int64(wide > minus) + Int64(wide // minus == -10)
            o[10] = Int64(cute.domain_offset(0, t).load().to(BFloat16).to(Float32)[1])

        @cute.jit
        def host(out, data, n: Uint32, first: Uint32, wide: Uint64, minus: Int32):
            tensors = cute.make_tensor(out, 11), cute.make_tensor(data, 4)
            kernel(*tensors, n, first, wide, minus).launch(grid=(1, 1, 1), block=(1, 1, 1))

        data, _ = on_the_gpu(np.uint8([1, 200, 130, 7]), Uint8)
        wanted = [2_000_000_000, 200, 130, 4, 2**31 + 1, 7_000_000_000, 200, -126, 4_000_000_000, 3, 200]
        self.assert_writes(wanted, host, data, 4_000_000_000, 2**31 - 2, 10, -1)

    def test_64_bit_extents(self):
        @cute.kernel
        def kernel(o, t, is_cut: Constexpr):
            o[0] = Int64(t.shape[0])
            o[1] = t.shape[0] // 2 if const_expr(is_cut) else 0

        @cute.jit
        def host(out, n: Int64, is_cut: Boolean):
            tensors = cute.make_tensor(out, 2), cute.make_tensor(out, cute.make_layout((n, 2)))
            if is_cut:
                kernel(*tensors, True).launch(grid=(1, 1, 1), block=(1, 1, 1))
            else:
                kernel(*tensors, False).launch(grid=(1, 1, 1), block=(1, 1, 1))

        self.assert_writes([LONG, 0], host, LONG, False)
        if not IS_REHEARSAL:
            self.assertRaisesRegex(Exception, r"32\s+bits", self.assert_writes, [0, 0], host, LONG, True)
        self.assert_writes([8, 4], host, 8, True)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], warnings="ignore")
