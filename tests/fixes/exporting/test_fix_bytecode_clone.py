"""Clone the module for export through bytecode.

Symptom: An export spends much of its time printing the module and parsing it back.

Cause: The clone goes through text, in which the GPU binary is escaped byte by byte.
"""

import unittest

from cutlass.base_dsl.export import get_export_module

from fixes_support import ScratchTestCase, compile_store


class TestBytecodeClone(ScratchTestCase):
    def test_module_is_not_printed(self):
        module = compile_store().ir_module

        class Unprintable:
            operation = module.operation

            def __str__(self):
                raise AssertionError("the module was printed")

        self.assertEqual(str(get_export_module(Unprintable(), "k")), str(get_export_module(module, "k")))


if __name__ == "__main__":
    unittest.main()
