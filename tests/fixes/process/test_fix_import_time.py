"""Spare the import needless collections.

Symptom: `import cutlass` spends part of its time in collections that find next to nothing.

Cause: It makes hundreds of thousands of lasting objects while the collector runs.

No patch: Pause the collector at the top of cutlass/__init__.py, and resume it at the bottom.
"""

import sys
import unittest

from fixes_support import ScratchTestCase

PROGRAM = """
import gc, sys
state = lambda: (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count())
is_midway = lambda: "cutlass.base_dsl" in sys.modules and "cutlass.cute" not in sys.modules
before, midway = state(), []
gc.callbacks.append(lambda *_: midway.append(is_midway()))
import cutlass.cute
print(sum(midway), state() == before)
"""


class TestImportTime(ScratchTestCase):
    def test_no_collection_while_the_package_runs(self):
        self.assertEqual(self.run_ok(sys.executable, "-c", PROGRAM).stdout, "0 True\n")


if __name__ == "__main__":
    unittest.main()
