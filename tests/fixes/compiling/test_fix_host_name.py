"""Leave example values out of the host function's name.

Symptom: The same program compiles to other bytes, and misses every cache, when an example argument or the address
of a stream differs.

Cause: The host function's name is made from the text of all its arguments, run-time values included.
"""

import unittest

import cutlass
from cuda.bindings.driver import CUstream
from cutlass import cute

from fixes_support import ONE_THREAD


@cute.kernel
def show(n: cutlass.Int32, tile: cutlass.Constexpr):
    cute.printf("{}", n + tile)


@cute.jit
def launch(n: cutlass.Int32, pair, tile: cutlass.Constexpr, stream: CUstream):
    show(n, tile).launch(**ONE_THREAD, stream=stream)


class TestHostName(unittest.TestCase):
    def test_only_constants_are_in_the_name(self):
        first, second = (
            cute.compile(launch, n, (n, n / 2), 64, CUstream(n), options="--gpu-arch sm_80") for n in (3, 7)
        )
        self.assertEqual(first.function_name, second.function_name)
        self.assertIn("_64_", first.function_name)
        self.assertEqual(list(first.kernel_info), ["kernel_cutlass_show__64_0"])


if __name__ == "__main__":
    unittest.main()
