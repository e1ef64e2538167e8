"""Resolve CUTE_DSL_LIBS entry by entry.

Symptom: A stale, quoted, empty or damaged entry of CUTE_DSL_LIBS ends the job, and another install's runtime is
used silently.

Cause: The variable is taken whole and unchecked, and it switches discovery off.
"""

import unittest

from fixes_support import ScratchTestCase


class TestRuntimeLibs(ScratchTestCase):
    def test_stale_entry_warns_once(self):
        done = self.run_python("compile_store(); print(runtime())", CUTE_DSL_LIBS="/gone/libcute_dsl_runtime.so")
        self.assertEqual(done.stderr.count("skipping /gone/libcute_dsl_runtime.so"), 1)
        self.assertNotIn("/gone", done.stdout)


if __name__ == "__main__":
    unittest.main()
