"""Give `not` the right value for every scalar.

Symptom: `not` of a reduction that gives 4 is true.

Cause: For a bare MLIR value, it flips the lowest bit.
"""

import unittest

import numpy as np
from cutlass import Boolean, Int64, cute
from cutlass.cute.runtime import from_dlpack

from fixes_support import ScratchTestCase


class TestBareValues(ScratchTestCase):
    def test_not_of_a_sum(self):
        @cute.jit
        def f(out, t):
            out[0] = Int64(Boolean(not t.load().reduce(cute.ReductionOp.ADD, 0, 0)))

        out = np.ones(1, np.int64)
        f(from_dlpack(out), from_dlpack(np.int32([2, 2])))
        self.assertEqual(out.tolist(), [0])


if __name__ == "__main__":
    unittest.main()
