"""Keep the old files when an export fails.

Symptom: A failed export leaves a new header beside an old or missing object, and a full temp folder ends the
process. A wrong path is called a bug in the DSL.

Cause: The files are written in place, one before the other is built.
"""

import os
import unittest
from pathlib import Path

from cutlass import DSLRuntimeError

from fixes_support import ScratchTestCase, compile_store


class TestWholeExport(ScratchTestCase):
    def test_object_cannot_be_written(self):
        Path("k.h").write_text("old")
        os.mkdir("k.o")
        with self.assertRaisesRegex(DSLRuntimeError, r"k\.o"):
            self.header_of(compile_store())
        self.assertEqual(Path("k.h").read_text(), "old")
        self.assertEqual(sorted(os.listdir()), ["k.h", "k.o"])


if __name__ == "__main__":
    unittest.main()
