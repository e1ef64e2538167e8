"""Make the DSL's errors pickle.

Symptom: A worker's CUDA error breaks a ProcessPoolExecutor and hangs a Pool, where it should reach the parent.

Cause: Unpickling calls the constructor with the formatted message, which is not what it takes.
"""

import pickle
import unittest

from cutlass.base_dsl.common import DSLCudaRuntimeError


class TestPickledErrors(unittest.TestCase):
    def test_a_cuda_error(self):
        error = DSLCudaRuntimeError(100, "cudaErrorNoDevice")
        copy = pickle.loads(pickle.dumps(error))
        self.assertEqual((type(copy), str(copy), copy.error_code), (DSLCudaRuntimeError, str(error), 100))


if __name__ == "__main__":
    unittest.main()
