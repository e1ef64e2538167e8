"""Leave the program's command line alone.

Symptom: A compile ends a program that was started with '-d cuda' or '-h node7'.

Cause: The DSL runs argparse over sys.argv, with abbreviations and help on.
"""

import unittest

from fixes_support import ScratchTestCase


class TestArgv(ScratchTestCase):
    def test_compile_under_other_flags(self):
        code = "sys.argv[1:] = ['-d', 'cuda', '-h', 'node7']; compile_store(); print('compiled')"
        self.assertEqual(self.run_python(code, CUTE_DSL_ARCH="sm_80").stdout, "compiled\n")


if __name__ == "__main__":
    unittest.main()
