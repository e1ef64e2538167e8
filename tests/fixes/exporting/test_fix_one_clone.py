"""Clone the module once for each export.

Symptom: export_to_c clones the module twice.

Cause: The header and the object each ask for their own copy.
"""

import unittest
from unittest import mock

from cutlass._mlir import ir

from fixes_support import ScratchTestCase, compile_store


class TestOneClone(ScratchTestCase):
    def test_one_context_is_made(self):
        compiled = compile_store()
        with mock.patch.object(ir, "Context", wraps=ir.Context) as contexts:
            self.header_of(compiled)
        self.assertEqual(contexts.call_count, 1)


if __name__ == "__main__":
    unittest.main()
