"""An MMA in registers writes D, and leaves a separate C alone."""

import unittest

import numpy as np
from cutlass import Constexpr, Float32, cute


@cute.jit
def _multiply(out: cute.Tensor, mma: Constexpr, shape: Constexpr):
    d, a, b, c = [cute.make_rmem_tensor(shape, Float32) for _ in range(4)]
    d[0], a[0], b[0], c[0] = -1.0, 2.0, 3.0, 10.0
    mma(cute.make_mma_atom(cute.nvgpu.MmaUniversalOp(Float32)), d, a, b, c)
    out[0], out[1] = d[0], c[0]


class TestGemmDestination(unittest.TestCase):
    def _check(self, mma, shape):
        d_and_c = np.zeros(2, np.float32)
        _multiply(cute.runtime.from_dlpack(d_and_c), mma, shape)
        self.assertEqual(d_and_c.tolist(), [16.0, 10.0])

    def test_through_gemm(self):
        self._check(cute.gemm, (1, 1, 1))

    def test_through_mma_atom_call(self):
        self._check(cute.mma_atom_call, (1,))


if __name__ == "__main__":
    unittest.main()
