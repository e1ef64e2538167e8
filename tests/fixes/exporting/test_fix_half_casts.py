"""Carry the half and bfloat conversions that host code calls.

Symptom: Host code that casts to bfloat fails to link under GCC 12, to load, or to compile: __truncsfbf2 is
undefined.

Cause: LLVM leaves these conversions to a support library that is often older than it.
"""

import unittest

import cutlass
from cutlass import cute

from fixes_support import ScratchTestCase, preload_runtime


@cute.jit
def rounded(x: cutlass.Float64):
    cute.printf("{}", x.to(cutlass.BFloat16).to(cutlass.Float32))


class TestHalfCasts(ScratchTestCase):
    def test_no_undefined_conversion(self):
        preload_runtime()
        with open("k.o", "wb") as file:
            file.write(cute.compile(rounded, 1.0, options="--gpu-arch sm_80").dump_to_object("k"))
        self.assertNotIn("__trunc", self.run_ok("nm", "-u", "k.o").stdout)


if __name__ == "__main__":
    unittest.main()
