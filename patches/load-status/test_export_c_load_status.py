"""`<prefix>_Kernel_Module_Load` returns the first CUDA error of the load.

The header is compiled against stubs, so this needs neither a GPU nor the toolkit.
"""

import pathlib
import shutil
import subprocess
import tempfile
import unittest

from cutlass import Int32, cute

CUDA_STUB = """
typedef int cudaError_t;
typedef void *cudaLibrary_t;
#define cudaSuccess 0
#define cudaGetErrorName(error) "name"
#define cudaGetErrorString(error) "text"
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaLibraryUnload(cudaLibrary_t library);
"""

# Its arguments are the results of the init, the device count and two devices' loads.
PROGRAM = """
#include <stdlib.h>
#include "k.h"

static char **results;
static int calls;
static cudaError_t next_result(void) { return atoi(results[++calls]); }

void _mlir_k_cuda_init(void **a) { *(cudaError_t *)a[1] = next_result(); }
cudaError_t cudaGetDeviceCount(int *count) { *count = 2; return next_result(); }
void _mlir_k_cuda_load_to_device(void **a) { *(cudaError_t *)a[2] = next_result(); }

int main(int count, char **arguments) {
    k_Kernel_Module_t loaded;
    results = arguments;
    cudaError_t outcome = k_Kernel_Module_Load(&loaded);
    printf("returned %d after %d calls", outcome, calls);
}
"""


@cute.kernel
def _nothing():
    pass


@cute.jit
def _launch(blocks: Int32):
    _nothing().launch(grid=(blocks, 1, 1), block=(32, 1, 1))


@unittest.skipUnless(shutil.which("cc"), "needs a C compiler")
class TestExportCLoadStatus(unittest.TestCase):
    def test_first_error_is_returned(self):
        folder = pathlib.Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        cute.compile(_launch, 1).export_to_c(str(folder), "k", "k")
        (folder / "cuda_runtime.h").write_text(CUDA_STUB)
        (folder / "cuda_fp16.h").touch()
        (folder / "main.c").write_text(PROGRAM)
        built = subprocess.run(["cc", "-I.", "main.c", "-o", "main"], cwd=folder)
        self.assertEqual(built.returncode, 0)

        for results, expected in {
            "0 0 0 0": "returned 0 after 4 calls",
            "35 0 0 0": "returned 35 after 1 calls",
            "0 100 0 0": "returned 100 after 2 calls",
            "0 0 209 0": "returned 209 after 4 calls",
            "0 0 209 2": "returned 209 after 4 calls",
        }.items():
            printed = subprocess.check_output([folder / "main", *results.split()])
            self.assertIn(expected, printed.decode())


if __name__ == "__main__":
    unittest.main()
