"""Slices, tiles and offsets reach more than 2**31 elements into a tensor."""

import unittest

import numpy as np
from cutlass import Constexpr, Int32, Uint8, cute

ROW, WIDTH = 299_999, 8192


@cute.jit
def _distance(
    out: cute.Tensor, base: cute.Pointer, view: Constexpr, row: Int32, column: Int32
):
    shape = (row + 2, WIDTH, 2)
    whole = cute.make_tensor(base, cute.make_layout(shape, stride=(WIDTH, 1, 0)))
    # Without the sum, LLVM happens to widen the product by itself
    out[0] = view(whole, row + 1, column).iterator.toint() - base.toint()


class TestWideAddresses(unittest.TestCase):
    def _check(self, view):
        # Only addresses are computed, so the memory need not exist
        result, base = np.zeros(1, np.int64), cute.runtime.make_ptr(Uint8, 1 << 40)
        _distance(cute.runtime.from_dlpack(result), base, view, ROW - 1, 8)
        self.assertEqual(result[0], ROW * WIDTH + 8)

    def test_a_slice(self):
        self._check(lambda t, row, column: t[row, column, None])

    def test_a_tile(self):
        self._check(lambda t, row, column: cute.local_tile(t, (1, 1), (row, column, 0)))

    def test_an_offset(self):
        self._check(lambda t, row, column: cute.domain_offset((row, column, 0), t))


if __name__ == "__main__":
    unittest.main()
