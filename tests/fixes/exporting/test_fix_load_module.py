"""Load what was exported, or say why not.

Symptom: load_module refuses a Path, a bare file name and libk.so.1, and crashes or misleads on another CPU's
object, a truncated file or a mistyped name.

Cause: The kind of file is taken from its suffix, and neither it nor a lookup is checked.
"""

import unittest
from pathlib import Path

from cutlass import DSLRuntimeError
from cutlass.cute.runtime import load_module

from fixes_support import ScratchTestCase, compile_store


class TestLoadModule(ScratchTestCase):
    def test_path_and_mistyped_name(self):
        self.header_of(compile_store(), "store")
        module = load_module(Path("store.o"))
        self.assertTrue(callable(module.store))
        with self.assertRaisesRegex(DSLRuntimeError, "which has: store"):
            module["stoer"]


if __name__ == "__main__":
    unittest.main()
