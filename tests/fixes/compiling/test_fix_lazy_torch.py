"""Keep the import of tvm_ffi from initialising CUDA.

Symptom: Where PyTorch is installed, a child forked after a TVM-FFI compile gets error 3 from cuInit. On older releases
`import cutlass` is enough.

Cause: The DSL imports tvm_ffi, which calls torch.cuda.is_available(). That initialises CUDA unless told to ask NVML.

No patch: Set PYTORCH_NVML_BASED_CUDA_CHECK=1 round the import of tvm_ffi.
"""

import os
import sys
import unittest

from fixes_support import ScratchTestCase

PROGRAM = """
import os, sys
say = lambda: print(os.environ.get("PYTORCH_NVML_BASED_CUDA_CHECK"))
class Watcher:
    def find_spec(self, name, *_):
        if name == "tvm_ffi.core":
            say()
sys.meta_path.insert(0, Watcher())
sys.path.append(sys.argv[1])
from fixes_support import compile_store
compile_store("--gpu-arch sm_80 --enable-tvm-ffi")
say()
"""


class TestLazyTorch(ScratchTestCase):
    def test_pytorch_is_told_during_that_import_alone(self):
        folder = os.path.dirname(sys.modules["fixes_support"].__file__)
        self.assertEqual(self.run_ok(sys.executable, "-c", PROGRAM, folder).stdout.split(), ["1", "None"])


if __name__ == "__main__":
    unittest.main()
