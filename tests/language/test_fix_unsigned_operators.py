"""Read an unsigned value by its true value in every operation.

Symptom: `abs` of a Uint8 of 200 is 56, and `max(1, n)` of a Uint32 of 4,000,000,000 is 1. Up to 4.6.3 a loaded Uint8
tensor becomes bfloat as if it were Int8.

Cause: MLIR's integers have no sign, and the DSL emits the signed operation wherever it has lost track of one.
"""

import unittest

import numpy as np
from cutlass import Int64, Uint8, cute
from cutlass.cute.runtime import from_dlpack

from fixes_support import ScratchTestCase


class TestUnsignedOperators(ScratchTestCase):
    def test_abs(self):
        @cute.jit
        def f(out, c: Uint8):
            out[0] = Int64(abs(c))

        out = np.zeros(1, np.int64)
        f(from_dlpack(out), Uint8(200))
        self.assertEqual(out.tolist(), [200])


if __name__ == "__main__":
    unittest.main()
