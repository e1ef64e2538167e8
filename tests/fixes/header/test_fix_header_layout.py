"""Lay out header structs as the object reads them.

Symptom: With 32-bit strides, 64-bit shapes or a tuple of integers, the kernel gets other values than C sent, and
the call returns 0.

Cause: The header generator ignores the width of each SymInt, and takes all Python integers for static.
"""

import unittest

import cutlass
from cutlass import cute
from cutlass.cute.runtime import make_fake_tensor

from fixes_support import ScratchTestCase, compile_store


class TestHeaderLayout(ScratchTestCase):
    def test_wide_shape_and_narrow_stride(self):
        tensor = make_fake_tensor(cutlass.Float32, (cute.sym_int(64),), (cute.sym_int(32),))
        header = self.header_of(compile_store(tensor=tensor))
        self.assertIn("int64_t dynamic_shapes[1];", header)
        self.assertIn("int32_t dynamic_strides[1];", header)


if __name__ == "__main__":
    unittest.main()
