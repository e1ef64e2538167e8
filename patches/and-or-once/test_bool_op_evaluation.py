"""Each operand of `and` and `or` is evaluated at most once, from left to right."""

import unittest

import numpy as np
from cutlass import Int32, cute

_evaluated = []


def _operand(name, value):
    _evaluated.append(name)
    return value


@cute.jit
def _take_ticket(counter: cute.Tensor):
    counter[0] += 1
    return counter[0]


class TestBoolOpEvaluation(unittest.TestCase):
    def setUp(self):
        _evaluated.clear()

    def test_side_effect_is_emitted_once(self):
        @cute.jit
        def claim(state: cute.Tensor, n: Int32):
            if _take_ticket(state) == 1 and n > 0:
                state[1] = 42

        state = np.zeros(2, np.int32)
        claim(cute.runtime.from_dlpack(state), 1)
        self.assertEqual(state.tolist(), [1, 42])

    def test_chained_and_nested_operands(self):
        @cute.jit
        def chain(n: Int32):
            _ = (
                _operand("a", n > 0)
                or _operand("b", n > 1)
                or (_operand("c", n > 2) and _operand("d", n > 3))
            )

        chain(1)
        self.assertEqual(_evaluated, ["a", "b", "c", "d"])

    def test_python_bools_still_short_circuit(self):
        @cute.jit
        def decided():
            _evaluated.append(_operand("a", False) and _operand("skipped", True))
            _evaluated.append(_operand("b", True) or _operand("skipped", False))

        decided()
        self.assertEqual(_evaluated, ["a", False, "b", True])


if __name__ == "__main__":
    unittest.main()
