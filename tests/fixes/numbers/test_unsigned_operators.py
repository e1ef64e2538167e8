import numpy as np
from cutlass import Int64, Uint8, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, c: Uint8):
        out[0] = Int64(abs(c))

    out = np.zeros(1, np.int64)
    f(from_dlpack(out), Uint8(200))
    return out.tolist()


def test_abs(fault):
    fault(scenario, cured=[200], symptom=[56])
