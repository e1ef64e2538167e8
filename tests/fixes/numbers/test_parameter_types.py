import numpy as np
from cutlass import Int64, Uint32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, n: Uint32):
        out[0] = Int64(n >> 1)

    out = np.zeros(1, np.int64)
    f(from_dlpack(out), 4_000_000_000)
    return out[0].item()


def test_an_unsigned_parameter_shifts_in_zeros(fault):
    fault(scenario, cured=2000000000, symptom=-147_483_648)
