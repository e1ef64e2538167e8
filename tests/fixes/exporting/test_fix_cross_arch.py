"""Export for an arch other than the machine's.

Symptom: export_to_c and dump_to_object fail with 'JIT session error: Symbols not found'.

Cause: The dump resolves the runtime's symbols in the process, and only a JIT engine loads the runtime.
"""

import os
import unittest

from fixes_support import ScratchTestCase


class TestCrossArch(ScratchTestCase):
    def test_export_in_a_fresh_process(self):
        self.run_python("compile_store('--gpu-arch sm_80').export_to_c('.', 'k')", CUTE_DSL_ARCH="sm_90a")
        self.assertGreater(os.path.getsize("k.o"), 0)


if __name__ == "__main__":
    unittest.main()
