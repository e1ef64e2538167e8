"""A function for any one of this machine's kinds of GPU can be called."""

import ctypes
import unittest
from unittest import mock

from cutlass import Int32, cute
from cutlass.base_dsl.runtime import cuda as gpus


@cute.kernel
def _greet():
    cute.printf("hello")


@cute.jit
def _start(n: Int32):
    _greet().launch(grid=(n, 1, 1), block=(32, 1, 1))


def _compile_beside_two_gpus(arch):
    capability = {0: (9, 0), 1: (12, 0)}.get
    with (
        mock.patch.object(gpus.cuda, "cuDeviceGetCount", lambda: (0, 2)),
        mock.patch.object(gpus, "get_compute_capability_major_minor", capability),
    ):
        return cute.compile(_start, 1, options=f"--gpu-arch {arch}")


def _load(statuses):
    """Load a function on GPUs that answer with these statuses."""
    remaining = list(statuses)

    def create(packed):
        ctypes.POINTER(ctypes.c_void_p).from_address(packed[0])[0] = 1

    def load(packed):
        ctypes.c_int32.from_address(packed[2]).value = remaining.pop(0)

    function = mock.Mock(num_devices=len(statuses))
    function._get_cuda_init_and_load.return_value = create, load
    return type(_compile_beside_two_gpus("sm_120a"))._load_cuda_library(function)


class TestSecondGpu(unittest.TestCase):
    def test_the_second_gpus_arch_gets_an_engine(self):
        self.assertIsNotNone(_compile_beside_two_gpus("sm_120a").engine)

    def test_an_absent_gpus_arch_gets_none(self):
        self.assertIsNone(_compile_beside_two_gpus("sm_110a").engine)

    def test_one_gpu_that_loads_it_is_enough(self):
        self.assertEqual(len(_load([209, 0])), 1)
        self.assertRaisesRegex(Exception, "209", _load, [209, 209])


if __name__ == "__main__":
    unittest.main()
