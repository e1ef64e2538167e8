"""Print link flags that link.

Symptom: With --with-tvm-ffi, aot_config's flags do not find libtvm_ffi, and a space in a path splits it.

Cause: Only the runtime's folder is printed, and nothing is quoted.

No patch: In `cute/export/aot_config.py`, whose `main` has run under `python -m` before appended code would: print
TVM-FFI's library folder with its `-l` flag, and quote the flags for a shell.
"""

import shlex
import sys
import unittest

from fixes_support import ScratchTestCase


class TestLinkFlags(ScratchTestCase):
    def test_with_tvm_ffi(self):
        command = [sys.executable, "-m", "cutlass.cute.export.aot_config", "--ldflags", "--libs", "--with-tvm-ffi"]
        flags = shlex.split(self.run_ok(*command).stdout)
        self.assertIn("-ltvm_ffi", flags)
        self.run_ok("cc", "-shared", "-xc", "/dev/null", *flags, "-o", "empty.so")


if __name__ == "__main__":
    unittest.main()
