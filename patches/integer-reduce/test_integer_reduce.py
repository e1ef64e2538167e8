"""`TensorSSA.reduce` finds the maximum and the minimum of integers."""

import unittest

import numpy as np
from cutlass import Constexpr, cute

MAX, MIN = cute.ReductionOp.MAX, cute.ReductionOp.MIN


@cute.jit
def _reduce(out: cute.Tensor, source: cute.Tensor, op: Constexpr):
    out[0] = out.element_type(source.load().reduce(op, source[0], 0))


@cute.jit
def _reduce_rows(out: cute.Tensor, source: cute.Tensor, op: Constexpr):
    out.store(source.load().reduce(op, source[0], (None, 1)))


def _run(function, op, values, dtype, results=1):
    out, source = np.zeros(results, dtype), np.array(values, dtype)
    function(cute.runtime.from_dlpack(out), cute.runtime.from_dlpack(source), op)
    return out.tolist()


class TestIntegerReduce(unittest.TestCase):
    def test_signed_elements(self):
        self.assertEqual(_run(_reduce, MAX, [-3, 5, 2, -8], np.int32), [5])
        self.assertEqual(_run(_reduce, MIN, [-3, 5, 2, -8], np.int32), [-8])

    def test_unsigned_elements(self):
        self.assertEqual(_run(_reduce, MAX, [3, 200, 2, 8], np.uint8), [200])
        self.assertEqual(_run(_reduce, MIN, [3, 200, 2, 8], np.uint8), [2])

    def test_boolean_elements(self):
        self.assertEqual(_run(_reduce, MAX, [0, 1, 0, 0], np.bool_), [True])
        self.assertEqual(_run(_reduce, MIN, [1, 1, 0, 1], np.bool_), [False])

    def test_along_one_mode(self):
        rows = [[-9, -2], [7, -1]]
        self.assertEqual(_run(_reduce_rows, MAX, rows, np.int32, results=2), [-2, 7])


if __name__ == "__main__":
    unittest.main()
