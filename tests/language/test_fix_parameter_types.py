"""Read a parameter as unsigned where its annotation says so.

Symptom: A `Uint32` parameter that is given a Python int is signed inside the function.

Cause: The traced value takes its type from the argument, and not from the annotation.
"""

import unittest

import numpy as np
from cutlass import Int64, Uint32, cute
from cutlass.cute.runtime import from_dlpack

from fixes_support import ScratchTestCase


class TestParameterTypes(ScratchTestCase):
    def test_an_unsigned_parameter_shifts_in_zeros(self):
        @cute.jit
        def f(out, n: Uint32):
            out[0] = Int64(n >> 1)

        out = np.zeros(1, np.int64)
        f(from_dlpack(out), 4_000_000_000)
        self.assertEqual(out[0], 2_000_000_000)


if __name__ == "__main__":
    unittest.main()
