"""Write a header that compiles for every signature.

Symptom: The header does not compile, or is refused, for a bfloat or Python scalar, a parameter named like a keyword
or 'ret', no parameters, or no kernel.

Cause: Names and annotations go into a fixed template unchecked.
"""

import unittest

import cutlass
from cutlass import cute

from fixes_support import ScratchTestCase


@cute.jit
def awkward(ret: cutlass.Int32, new: float):
    pass


class TestHeaderSyntax(ScratchTestCase):
    def test_keyword_python_scalar_and_no_kernel(self):
        header = self.header_of(cute.compile(awkward, 1, 2.0, options="--gpu-arch sm_80"))
        self.assertIn("int32_t ret_, float new_)", header)
        self.assertIn("} k_Kernel_Module_t;", header)


if __name__ == "__main__":
    unittest.main()
