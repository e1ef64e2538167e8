"""Let the users of an exported object share one CUDA library.

Symptom: Two users of one exported object each load a module, and one's unload breaks the other's calls.

Cause: The object keeps its kernels' handles in globals, which the last load overwrites.
"""

import os
import unittest
from unittest import mock

from cutlass import cute

from fixes_support import ScratchTestCase, compile_store, preload_runtime

# In place of the runtime's, so that no driver is needed.
LOAD = "int _cudaLibraryLoadData(long *library) { static long made; *library = ++made; return 0; }"


class TestSharedModule(ScratchTestCase):
    def test_the_last_user_unloads(self):
        preload_runtime()
        with open("k.o", "wb") as code, open("load.c", "w") as source:
            code.write(compile_store().dump_to_object("shared"))
            source.write(LOAD)
        self.run_ok("cc", "-shared", "-fPIC", "-Wl,-Bsymbolic", "k.o", "load.c", "-o", "k.so")
        users = [cute.runtime.load_module(os.path.abspath("k.so")).shared for _ in range(2)]
        for each in users:
            each.num_devices = 0
            each.to()
        unloads = []
        with mock.patch("cuda.bindings.runtime.cudaLibraryUnload") as unload:
            for each in reversed(users):
                each.jit_module.unload()
                unloads.append(unload.call_count)
        self.assertEqual(unloads, [0, 1])


if __name__ == "__main__":
    unittest.main()
