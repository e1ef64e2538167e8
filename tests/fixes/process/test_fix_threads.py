"""Let threads compile at once.

Symptom: Threads that compile or call @cute.jit functions together fail or get each other's options.

Cause: The state of a compile lives on one shared object, with no lock.
"""

import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from fixes_support import ScratchTestCase, compile_store


class TestThreads(ScratchTestCase):
    def test_each_thread_gets_its_own_arch(self):
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1e-5)
        archs = ["sm_80", "sm_89", "sm_90a", "sm_120"] * 2
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda arch: compile_store(f"--gpu-arch {arch}"), archs))
        for arch, compiled in zip(archs, results, strict=True):
            self.assertTrue(f"-arch {arch} " in str(compiled.ir_module), arch)


if __name__ == "__main__":
    unittest.main()
