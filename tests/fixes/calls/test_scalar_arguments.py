import numpy as np
from cutlass import cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, scale: float):
        out[0] = scale

    out = np.zeros(1, np.float32)
    cute.compile(f, from_dlpack(out), 1.0)(from_dlpack(out), 2)
    return out[0].item()


def test_an_int_is_passed_for_a_float(fault):
    fault(scenario, cured=2, symptom=2 * 2.0**-149)
