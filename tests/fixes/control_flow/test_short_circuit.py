import numpy as np
from cutlass import Int32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, n: Int32):
        def counted():
            out[0] += 1
            return n > 9

        out[1] = Int32(n > 0 and counted())

    out = np.zeros(2, np.int32)
    f(from_dlpack(out), 0)
    return out[0].item() > 0


def test_a_store_on_the_right_side_is_skipped(fault):
    fault(scenario, cured=False, symptom=True)
