"""Treat an empty CUTE_DSL_ARCH as unset, and announce a guessed arch.

Symptom: An empty or quoted CUTE_DSL_ARCH fails the compile. With no GPU and no arch, the build is silently for
sm_100a.

Cause: The variable is used as it stands, and detection falls back without a word.
"""

import unittest

from fixes_support import ScratchTestCase


class TestArch(ScratchTestCase):
    def test_empty_arch_without_a_gpu(self):
        done = self.run_python("compile_store(''); compile_store('')", CUTE_DSL_ARCH="", CUDA_VISIBLE_DEVICES="")
        self.assertEqual(done.stderr.count("builds for sm_100a"), 1)


if __name__ == "__main__":
    unittest.main()
