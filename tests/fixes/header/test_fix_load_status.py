"""Return the CUDA status from Kernel_Module_Load.

Symptom: A C caller cannot tell that loading the kernels failed.

Cause: The generated function prints the error and returns void.
"""

import unittest

from fixes_support import ScratchTestCase, compile_store


class TestLoadStatus(ScratchTestCase):
    def test_return_type(self):
        self.assertIn("cudaError_t k_Kernel_Module_Load(", self.header_of(compile_store()))


if __name__ == "__main__":
    unittest.main()
