"""A compile reads `-diagnostic` from the command line, and nothing else."""

import contextlib
import io
import sys
import unittest
from unittest import mock

from cutlass import Int32, cute


@cute.jit
def _show(n: Int32):
    cute.printf("{}", n)


def _compile_with(*arguments):
    with mock.patch.object(sys, "argv", ["train.py", *arguments]):
        return cute.compile(_show, 1)


class TestHostArgv(unittest.TestCase):
    def test_flags_of_the_host_program_are_left_alone(self):
        for flags in (["-d", "cuda"], ["-h", "node7"], ["--help"], ["-diag=1"]):
            with self.subTest(flags):
                try:
                    self.assertTrue(callable(_compile_with(*flags)))
                except SystemExit:
                    self.fail("the compile tried to end the program")

    def test_diagnostic_flag_is_still_parsed(self):
        for flags in (["-diagnostic", "bogus"], ["-x", "-diagnostic=bogus"]):
            complaint = io.StringIO()
            with contextlib.redirect_stderr(complaint), self.assertRaises(SystemExit):
                _compile_with(*flags)
            self.assertIn("invalid choice: 'bogus'", complaint.getvalue())


if __name__ == "__main__":
    unittest.main()
