"""Leave sys.stdout and sys.stderr to the program.

Symptom: What other threads print during a compile is held back, and lost if the compile fails.

Cause: The DSL swaps both streams for the whole process while the compiler runs.
"""

import sys
import unittest
from unittest import mock

import cutlass
from cutlass import cute
from cutlass.base_dsl.compiler import Compiler

from fixes_support import ScratchTestCase, host_only


class TestStreams(ScratchTestCase):
    def test_streams_during_the_compile(self):
        seen, jit = [], Compiler.jit

        def watching(*args, **kwargs):
            seen.append((sys.stdout, sys.stderr))
            return jit(*args, **kwargs)

        with mock.patch.object(Compiler, "jit", watching):
            cute.compile(host_only, cutlass.Int32(0), options="--gpu-arch sm_80")
        self.assertEqual(seen, [(sys.stdout, sys.stderr)])


if __name__ == "__main__":
    unittest.main()
