import numpy as np
from cutlass import Int32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, a: Int32):
        out[0] = Int32((a > 0) - (a < 0))

    out = np.zeros(1, np.int32)
    f(from_dlpack(out), -5)
    return out[0].item()


def test_the_sign_of_a_negative_number(fault):
    fault(scenario, cured=-1, symptom=1)
