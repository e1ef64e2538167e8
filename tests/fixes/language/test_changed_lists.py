import numpy as np
from cutlass import Int32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def add_up(sums, n):
        for i in range(n):
            sums[0] += i

    @cute.jit
    def f(out, n: Int32):
        sums = [Int32(0)]
        add_up(sums, n)
        out[0] = sums[0]

    out = np.zeros(1, np.int32)
    f(from_dlpack(out), 5)
    return out[0].item()


def test_the_caller_sees_what_a_helpers_loop_added(fault):
    fault(scenario, cured=10, symptom=0)
