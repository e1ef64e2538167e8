"""A call of a function for a GPU that is not here names the function's arch."""

import unittest

from cutlass import Int32, cute


@cute.kernel
def _greet():
    cute.printf("hello")


@cute.jit
def _start(n: Int32):
    _greet().launch(grid=(n, 1, 1), block=(32, 1, 1))


class TestAbsentGpu(unittest.TestCase):
    def test_the_error_names_the_arch(self):
        for_orin = cute.compile(_start, 1, options="--gpu-arch sm_87")
        if for_orin.engine is not None:
            self.skipTest("this machine runs sm_87")
        self.assertRaisesRegex(Exception, r"compiled\s+for\s+sm_87", for_orin, 1)


if __name__ == "__main__":
    unittest.main()
