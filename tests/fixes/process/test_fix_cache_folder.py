"""Go on when the cache folder cannot be written.

Symptom: Another machine's CUTE_DSL_CACHE_DIR or TMPDIR, or a read-only disk, fails the call after the compile has
succeeded.

Cause: The folder is made outside the block that handles write errors.
"""

import unittest

from fixes_support import ScratchTestCase


class TestCacheFolder(ScratchTestCase):
    def test_folder_below_a_file(self):
        done = self.run_python("host_only(1); host_only(2)", CUTE_DSL_CACHE_DIR="/dev/null/c", CUTE_DSL_ARCH="sm_80")
        self.assertEqual(done.stdout.split(), ["1", "2"])
        self.assertEqual(done.stderr.count("/dev/null/c "), 1)


if __name__ == "__main__":
    unittest.main()
