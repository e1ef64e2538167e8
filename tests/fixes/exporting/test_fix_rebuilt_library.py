"""Refuse a shared library that changed since it was loaded.

Symptom: load_module on a library that was rebuilt at the same path runs the old code.

Cause: The dynamic loader knows a library by its name, and the DSL never closes one.
"""

import os
import unittest

from cutlass import cute

from fixes_support import ScratchTestCase


class TestRebuiltLibrary(ScratchTestCase):
    def build_and_load(self, version):
        with open("k.c", "w") as source:
            source.write(f"int version = {version};")
        self.run_ok("cc", "-shared", "k.c", "-o", "k.so")
        return cute.runtime.load_module(os.path.abspath("k.so"))

    def test_same_path(self):
        self.build_and_load(1)
        self.build_and_load(1)
        with self.assertRaisesRegex(Exception, "has changed"):
            self.build_and_load(2)


if __name__ == "__main__":
    unittest.main()
