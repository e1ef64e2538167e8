import numpy as np
from cutlass import Uint32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, first: Uint32, last: Uint32):
        for _ in range(first, last):
            out[0] += 1

    out = np.zeros(1, np.int64)
    f(from_dlpack(out), Uint32(2**31 - 2), Uint32(2**31 + 2))
    return out[0].item()


def test_a_loop_crosses_the_top_bit(fault):
    fault(scenario, cured=4, symptom=0)
