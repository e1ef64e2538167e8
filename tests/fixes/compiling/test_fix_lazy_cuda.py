"""Leave CUDA uninitialised in a compile for a stated arch.

Symptom: After a compile with --gpu-arch, a forked child gets error 3 from cuInit, which breaks data loaders.

Cause: The DSL asks the driver for this machine's GPU, to decide whether the result should be callable.
"""

import unittest
from unittest import mock

from cuda.bindings import driver

from fixes_support import compile_store


class TestLazyCuda(unittest.TestCase):
    def test_the_result_is_callable_and_cuda_is_untouched(self):
        ok, not_initialised = driver.CUresult.CUDA_SUCCESS, driver.CUresult.CUDA_ERROR_NOT_INITIALIZED
        initialise = mock.Mock(return_value=(not_initialised,))
        answers = {"cuDriverGetVersion": lambda: (ok, 13000), "cuDeviceGetCount": lambda: (not_initialised, None)}
        with mock.patch.multiple(driver, cuInit=initialise, **answers):
            compiled = compile_store("--gpu-arch sm_87")
        initialise.assert_not_called()
        self.assertIsNotNone(compiled.engine)


if __name__ == "__main__":
    unittest.main()
