"""A register fragment of a dynamic shape is an error, and not a crash."""

import unittest

from cutlass import Constexpr, Float16, Float32, cute


class _Traced(Exception):
    """Ends the compile before the passes, which may crash."""


@cute.jit
def _make(matrix: cute.Tensor, operand: Constexpr):
    op = cute.nvgpu.warp.MmaF16BF16Op(Float16, Float32, (16, 8, 16))
    thread = cute.make_tiled_mma(op).get_slice(0)
    part = getattr(thread, f"partition_{operand}")(matrix)
    getattr(thread, f"make_fragment_{operand}")(part)
    raise _Traced


def _trace(shape, operand):
    matrix = cute.runtime.make_fake_tensor(Float16, shape, (cute.sym_int64(), 1))
    cute.compile(_make, matrix, operand)


class TestDynamicMmaFragment(unittest.TestCase):
    def test_a_dynamic_shape_is_refused(self):
        for operand in "ABC":
            with self.assertRaisesRegex(ValueError, "static shape"):
                _trace((cute.sym_int(), 16), operand)

    def test_a_dynamic_stride_is_accepted(self):
        for operand in "ABC":
            with self.assertRaises(_Traced):
                _trace((16, 16), operand)


if __name__ == "__main__":
    unittest.main()
