import numpy as np
from cutlass import BFloat16, Float32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, a: BFloat16):
        out[0] = Float32(a)

    out = np.zeros(1, np.float32)
    f(from_dlpack(out), 1.999)
    return out[0].item()


def test_an_argument_is_rounded_up(fault):
    fault(scenario, cured=2, symptom=1.9921875)
