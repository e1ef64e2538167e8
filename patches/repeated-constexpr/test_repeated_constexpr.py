"""A call that passes a `Constexpr` argument again is an error, and not a crash."""

import unittest
from unittest import mock

from cutlass import Constexpr, Int32, cute
from cutlass.base_dsl import common as errors


@cute.jit
def _show_sum(step: Constexpr, count: Int32):
    cute.printf("{}", count + step)


class TestRepeatedConstexpr(unittest.TestCase):
    def setUp(self):
        self.compiled = cute.compile(_show_sum, 3, 0)
        self.compiled.run_compiled_program = self.runs = mock.Mock()

    def test_it_is_refused(self):
        self.assertRaises(errors.DSLUserCodeError, self.compiled, 3, 4)
        self.runs.assert_not_called()

    def test_the_right_call_runs(self):
        self.compiled(4)
        self.runs.assert_called_once()


if __name__ == "__main__":
    unittest.main()
