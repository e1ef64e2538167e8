"""A runtime in CUTE_DSL_LIBS that is not on this machine is passed over."""

import os
import subprocess
import sys
import tempfile
import unittest

PROGRAM = """
import os
from cutlass import Int32, cute, runtime

@cute.jit
def show(n: Int32):
    cute.printf("got {}", n)

show(7)
(library,) = runtime.find_runtime_libraries(enable_tvm_ffi=False)
assert os.path.exists(library), library
"""


def _run_with(libs):
    # The variable is read on import, so this takes a new process.
    with tempfile.NamedTemporaryFile("w", suffix=".py") as script:
        script.write(PROGRAM)
        script.flush()
        command = [sys.executable, script.name]
        variables = {**os.environ, "CUTE_DSL_LIBS": libs}
        return subprocess.run(command, env=variables, capture_output=True, text=True)


class TestStaleDslLibs(unittest.TestCase):
    def test_stale_runtime_is_ignored_with_a_warning(self):
        stale = "/another/machine/libcute_dsl_runtime.so"
        done = _run_with(stale)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("got 7", done.stdout)
        self.assertIn(f"Ignoring the runtime {stale}", done.stderr)

    def test_another_missing_library_is_still_an_error(self):
        done = _run_with("/missing/libmine.so")
        self.assertRegex(done.stderr, "FileNotFoundError.*/missing/libmine.so")


if __name__ == "__main__":
    unittest.main()
