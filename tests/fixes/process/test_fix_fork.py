"""Let a child compile that was forked while another thread compiled.

Symptom: The child hangs in its first compile, or takes over the other thread's options.

Cause: It inherits the lock and the state of a compile that nobody will finish.
"""

import os
import signal
import threading
import time
import unittest

from cutlass import cute
from cutlass.cutlass_dsl import CuTeDSL

from fixes_support import host_only


class TestFork(unittest.TestCase):
    def test_the_child_starts_clean(self):
        tracing = threading.Event()

        @cute.jit
        def slow():
            tracing.set()
            time.sleep(0.5)

        thread = threading.Thread(target=cute.compile, args=[slow], kwargs={"options": "--gpu-arch sm_89"})
        thread.start()
        tracing.wait()
        if not (child := os.fork()):
            signal.alarm(60)
            status = 1
            try:
                self.assertEqual(CuTeDSL._get_dsl().compile_options.gpu_arch, "")
                cute.compile(host_only, 1, options="--gpu-arch sm_80")
                status = 0
            finally:
                os._exit(status)
        thread.join()
        self.assertEqual(os.waitpid(child, 0)[1], 0)


if __name__ == "__main__":
    unittest.main()
