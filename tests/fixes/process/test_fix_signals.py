"""Keep the program's signal handlers across an export.

Symptom: After an export, a SIGUSR1 checkpoint handler no longer runs.

Cause: LLVM installs its own handlers when it opens the object file.
"""

import unittest

from fixes_support import ScratchTestCase


class TestSignals(ScratchTestCase):
    def test_checkpoint_handler(self):
        code = (
            "import signal; signal.signal(signal.SIGUSR1, lambda *_: print('checkpoint')); "
            "compile_store().export_to_c('.', 'k'); signal.raise_signal(signal.SIGUSR1)"
        )
        self.assertEqual(self.run_python(code, CUTE_DSL_ARCH="sm_80").stdout, "checkpoint\n")


if __name__ == "__main__":
    unittest.main()
