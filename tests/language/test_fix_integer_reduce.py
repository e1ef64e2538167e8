"""Reduce integers with the integer kinds of MAX and MIN.

Symptom: `reduce` with MAX or MIN fails for integers.

Cause: It asks MLIR for the floating-point kinds whatever the element type.
"""

import unittest

import numpy as np
from cutlass import cute
from cutlass.cute.runtime import from_dlpack

from fixes_support import ScratchTestCase


class TestIntegerReduce(ScratchTestCase):
    def test_the_largest_integer_is_found(self):
        @cute.jit
        def f(out, t):
            out[0] = t.load().reduce(cute.ReductionOp.MAX, -9, 0)

        out = np.zeros(1, np.int64)
        f(from_dlpack(out), from_dlpack(np.array([-3, 5, 2, -8], np.int64)))
        self.assertEqual(out[0], 5)


if __name__ == "__main__":
    unittest.main()
