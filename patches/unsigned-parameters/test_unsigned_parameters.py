"""A Python int that is passed to an unsigned parameter is traced as unsigned."""

import unittest

import numpy as np
from cutlass import Int32, Int64, Uint8, Uint32, cute


class TestUnsignedParameters(unittest.TestCase):
    def test_host_function_computes_unsigned(self):
        @cute.jit
        def widen(out: cute.Tensor, a: Uint32, b: Uint8, c: Int32):
            out[0] = Int64(a >> 1)
            out[1] = Int64(b)
            out[2] = Int64(c >> 1)

        out = np.zeros(3, np.int64)
        widen(cute.runtime.from_dlpack(out), 4_000_000_000, 200, -8)
        self.assertEqual(out.tolist(), [2_000_000_000, 200, -4])

    def test_kernel_parameter_has_its_annotated_type(self):
        traced_as = []

        @cute.kernel
        def record(a: Uint32):
            traced_as.append(a.dtype)

        @cute.jit
        def launch():
            record(5).launch(grid=(1, 1, 1), block=(1, 1, 1))

        cute.compile(launch)
        self.assertEqual(traced_as, [Uint32])


if __name__ == "__main__":
    unittest.main()
