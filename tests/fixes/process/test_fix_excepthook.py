"""Hand the DSL's errors to the program's own sys.excepthook.

Symptom: A crash reporter never sees a DSL error, and up to 4.7.1 an error ends an interactive session.

Cause: The DSL's hook prints its own errors and exits, without calling the hook that it replaced.
"""

import unittest
from unittest import mock

from cutlass.base_dsl import common


class TestExcepthook(unittest.TestCase):
    def test_a_hook_from_before_the_import(self):
        error = common.DSLRuntimeError("failed")
        with mock.patch.object(common, "_original_excepthook") as reporter:
            try:
                common._dsl_excepthook(type(error), error, None)
            except SystemExit:
                self.fail("the hook ended the process")
        reporter.assert_called_once_with(type(error), error, None)


if __name__ == "__main__":
    unittest.main()
