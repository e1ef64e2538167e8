"""A shape's 64-bit extents are read back at 64 bits, and its 32-bit ones at 32."""

import unittest

import numpy as np
from cutlass import Int8, Int32, Int64, cute


class Test64BitExtents(unittest.TestCase):
    def test_large_extent_is_not_truncated(self):
        @cute.jit
        def read_back(out: cute.Tensor, extent: Int64):
            out[0] = Int64(cute.make_layout((extent, 2)).shape[0])

        out = np.zeros(1, np.int64)
        read_back(cute.runtime.from_dlpack(out), 5_000_000_000)
        self.assertEqual(out[0], 5_000_000_000)

    def test_tensor_extents_keep_width_and_divisibility(self):
        seen = []

        @cute.jit
        def record(t: cute.Tensor):
            seen.extend(type(extent) for extent in t.shape)
            seen.append(t.shape[0].value.divisibility)

        shape = (cute.sym_int64(divisibility=8), cute.sym_int32(), 4)
        cute.compile(record, cute.runtime.make_fake_compact_tensor(Int8, shape))
        self.assertEqual(seen, [Int64, Int32, int, 8])


if __name__ == "__main__":
    unittest.main()
