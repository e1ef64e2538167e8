"""Export host code for the baseline CPU.

Symptom: An exported object dies with SIGILL on a machine older than the one that built it.

Cause: Both export paths default to the build machine's CPU.
"""

import platform
import unittest

from fixes_support import ScratchTestCase, compile_store, preload_runtime


class TestBaselineCpu(ScratchTestCase):
    def test_default_is_the_baseline(self):
        preload_runtime()
        cpu = "x86-64" if platform.machine() == "x86_64" else "generic"
        target = f"llvm -mtriple={platform.machine()}-unknown-linux-gnu -mcpu={cpu}"
        baseline = compile_store(f"--gpu-arch sm_80 --host-target '{target}'")
        self.assertTrue(compile_store().dump_to_object("k") == baseline.dump_to_object("k"))


if __name__ == "__main__":
    unittest.main()
