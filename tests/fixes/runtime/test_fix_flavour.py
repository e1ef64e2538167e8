"""Choose the CUDA flavour without writing the environment.

Symptom: Importing writes a machine-local path into CUTE_DSL_LIBS (4.6.0 to 4.6.2, 4.7.0), which Slurm forwards. A
wheel left from an older release is loaded, and the flavour cannot be chosen.

Cause: The selector exports its choice, and takes the newest flavour on disk whatever its version.

No patch: In `_mlir/_mlir_libs/__init__.py`, which is not in the repository and has done its work before appended
code runs: stop exporting the choice, pass over a flavour whose wheel has another version than the core wheel, let a
variable name the flavour, and leave a missing runtime to its first use.
"""

import unittest

from fixes_support import ScratchTestCase


class TestFlavour(ScratchTestCase):
    def test_the_variable_picks_the_flavour(self):
        code = "import os; print(cutlass.CUDA_VERSION.major, 'CUTE_DSL_LIBS' in os.environ)"
        self.assertEqual(self.run_python(code, CUTLASS_DSL_FIXED_CUDA="12").stdout, "12 False\n")


if __name__ == "__main__":
    unittest.main()
