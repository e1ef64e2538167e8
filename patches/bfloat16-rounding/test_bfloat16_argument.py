"""A BFloat16 argument is rounded to nearest, with ties to even."""

import math
import struct
import unittest
from importlib.util import find_spec

import numpy as np
from cutlass import BFloat16, Float32, cute


@cute.jit
def _widen(out: cute.Tensor, a: BFloat16):
    out[0] = Float32(a)


class TestBFloat16Argument(unittest.TestCase):
    tvm_ffi = False

    def received(self, value):
        out = np.zeros(1, np.float32)
        tensor = cute.runtime.from_dlpack(out, enable_tvm_ffi=self.tvm_ffi)
        options = "--enable-tvm-ffi" if self.tvm_ffi else ""
        cute.compile(_widen, tensor, 0.0, options=options)(tensor, value)
        return float(out[0])

    def test_rounds_to_nearest(self):
        self.assertEqual(self.received(1.999), 2.0)
        self.assertEqual(self.received(-1.999), -2.0)
        self.assertEqual(self.received(1.001), 1.0)

    def test_ties_go_to_even(self):
        self.assertEqual(self.received(257.0), 256.0)
        self.assertEqual(self.received(259.0), 260.0)

    def test_overflow_and_infinity(self):
        self.assertEqual(self.received(3.4e38), math.inf)
        self.assertEqual(self.received(-math.inf), -math.inf)

    def test_nan_with_a_full_payload_stays_nan(self):
        (nan,) = struct.unpack("<d", b"\xff" * 8)
        self.assertTrue(math.isnan(self.received(nan)))


@unittest.skipUnless(find_spec("tvm_ffi"), "needs apache-tvm-ffi")
class TestBFloat16ArgumentThroughTvmFfi(TestBFloat16Argument):
    tvm_ffi = True


if __name__ == "__main__":
    unittest.main()
