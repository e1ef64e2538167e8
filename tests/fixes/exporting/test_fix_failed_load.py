"""Let a TVM-FFI function be called again after its load failed.

Symptom: After one failed load, the next call of any TVM-FFI function that is not yet loaded never returns.

Cause: The runtime's loader keeps its lock when it fails.
"""

import os
import signal
import unittest

from cutlass import cute

from fixes_support import ONE_THREAD, ScratchTestCase, preload_runtime


@cute.kernel
def idle():
    pass


@cute.jit
def launch():
    idle().launch(**ONE_THREAD)


def call_twice():
    """With no device, each call fails."""
    function = cute.runtime.load_module("./k.o", enable_tvm_ffi=True).k
    for patience in (3, 0):  # Only the second call can hang, and the first is slow to make its backtrace.
        try:
            function()
        except RuntimeError as error:
            print(error)
        signal.alarm(patience)


class TestFailedLoad(ScratchTestCase):
    def test_second_call(self):
        preload_runtime()
        cute.compile(launch, options="--gpu-arch sm_80 --enable-tvm-ffi").export_to_c("k.o", "k")
        code = f"import runpy; runpy.run_path({os.path.abspath(__file__)!r})['call_twice']()"
        said = self.run_python(code, CUDA_VISIBLE_DEVICES="").stdout
        self.assertEqual(said.count("Cuda Runtime Error"), 2, said)


if __name__ == "__main__":
    unittest.main()
