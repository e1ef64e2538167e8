"""Make operations on a loaded tensor agree with those on its elements.

Symptom: `max(a, b, c)` of loaded tensors ignores `c`, and `.to(Boolean)` makes 4 false.

Cause: The loop in `_minmax` returns early, and the cast keeps the lowest bit.
"""

import unittest

import numpy as np
from cutlass import Boolean, Float32, cute
from cutlass.cute.runtime import from_dlpack

from fixes_support import ScratchTestCase


class TestVectorOperators(ScratchTestCase):
    def test_maximum_and_truth(self):
        @cute.jit
        def f(out, t):
            v = t.load()
            out[0], out[1] = Float32(max(v, 2 * v, 3 * v)[0]), Float32(v.to(Boolean)[0])

        out = np.zeros(2, np.float32)
        f(from_dlpack(out), from_dlpack(np.int32([4, 4])))
        self.assertEqual(out.tolist(), [12, 1])


if __name__ == "__main__":
    unittest.main()
