"""Cache cute.compile on disk.

Symptom: Every process of every job compiles the same kernels again.

Cause: cute.compile switches the DSL's disk cache off.
"""

import unittest
from pathlib import Path

from fixes_support import ScratchTestCase


class TestCompileCache(ScratchTestCase):
    def test_second_compile_is_a_hit(self):
        code = "print(compile_store().ir_module)"
        variables = {"CUTLASS_DSL_FIXED_CACHE": "1", "CUTE_DSL_CACHE_DIR": "cache"}
        first = self.run_python(code, **variables).stdout
        stored = {entry: entry.stat().st_ino for entry in Path("cache").glob("**/*.module")}
        self.assertEqual(len(stored), 1)
        self.assertTrue(self.run_python(code, **variables).stdout == first)
        self.assertEqual({entry: entry.stat().st_ino for entry in stored}, stored)


if __name__ == "__main__":
    unittest.main()
