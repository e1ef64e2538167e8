import numpy as np
from cutlass import Int32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    host = cute.jit

    @host
    def f(out, n: Int32):
        if n > 0:
            out[0] = 1

    out = np.zeros(1, np.int32)
    f(from_dlpack(out), 1)
    return out[0].item()


def test_a_local_name_for_jit(fault):
    fault(scenario, cured=1, error="DYNAMIC_TO_STATIC_BOOL")
