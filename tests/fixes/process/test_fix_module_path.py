"""Add nothing to sys.path.

Symptom: After `import cutlass`, `import utils`, `import common` and even `import torch` may find the DSL's modules.

Cause: The compiler's module appends its own folder to sys.path.
"""

import os
import sys
import unittest

import cutlass


class TestModulePath(unittest.TestCase):
    def test_no_folder_of_the_package_is_on_it(self):
        package = os.path.join(cutlass.__path__[0], "")
        self.assertEqual([entry for entry in sys.path if entry.startswith(package)], [])


if __name__ == "__main__":
    unittest.main()
