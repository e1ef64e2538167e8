"""Make TVM-FFI objects link against the static runtime.

Symptom: Linking fails with an undefined reference to CuteDSLRT_TVMFFISetRaisedCudaError.

Cause: Objects call two error reporters that only the shared runtime has.
"""

import os
import unittest

from fixes_support import ScratchTestCase, compile_store, runtime


class TestStaticLink(ScratchTestCase):
    def test_runtime_symbols_are_in_the_archive(self):
        compile_store("--gpu-arch sm_80 --enable-tvm-ffi").export_to_c("k.o", "k")
        archive = os.path.join(os.path.dirname(runtime()), "libcuda_dialect_runtime_static.a")
        self.run_ok("ld", "-r", "k.o", archive, "-o", "linked.o")
        self.assertNotIn("CuteDSLRT", self.run_ok("nm", "-u", "linked.o").stdout)


if __name__ == "__main__":
    unittest.main()
