"""Make a 64-bit extent exact where it is widened, and refuse a call that would cut it.

Symptom: A 64-bit extent of 5,000,000,000 reads as 705,032,704 from `shape`.

Cause: Unpacking a shape or a coordinate casts each of its leaves to Int32.
"""

import unittest

import numpy as np
from cutlass import Int64, cute
from cutlass.cute.runtime import from_dlpack

from fixes_support import ScratchTestCase


class TestWideExtents(ScratchTestCase):
    def test_an_extent_comes_back_whole(self):
        @cute.jit
        def f(out, n: Int64):
            out[0] = Int64(cute.make_layout((n, 2)).shape[0])

        out = np.zeros(1, np.int64)
        f(from_dlpack(out), Int64(5_000_000_000))
        self.assertEqual(out[0], 5_000_000_000)


if __name__ == "__main__":
    unittest.main()
