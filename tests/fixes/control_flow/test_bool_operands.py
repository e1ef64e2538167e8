import numpy as np
from cutlass import Int32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def count(calls):
        calls[0] += 1
        return calls[0] > 0

    @cute.jit
    def f(calls, n: Int32):
        if count(calls) and n > 0:
            calls[1] = 1

    calls = np.zeros(2, np.int32)
    f(from_dlpack(calls), 1)
    return calls.tolist()


def test_a_side_effect_happens_once(fault):
    fault(scenario, cured=[1, 1], symptom=[2, 1])
