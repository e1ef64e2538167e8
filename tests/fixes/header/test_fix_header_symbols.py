"""Give C names to exports whose names are not identifiers.

Symptom: The header does not compile for a file named 'scale-f32', or a constant such as 1e+30.

Cause: The file name and the arguments' text become parts of C names unchecked.
"""

import unittest

from fixes_support import ScratchTestCase, compile_store


class TestHeaderSymbols(ScratchTestCase):
    def test_dash_in_the_file_name(self):
        header = self.header_of(compile_store(), "store-f32")
        self.assertNotIn("store-f32", header)
        self.assertIn("_mlir_store_f32_cuda_init", self.run_ok("nm", "store-f32.o").stdout)


if __name__ == "__main__":
    unittest.main()
