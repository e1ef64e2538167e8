import numpy as np
from cutlass import Boolean, Int32, Int64, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, n: Int32):
        out[0] = Int64(Boolean((n + 1, n) <= (n, n)))
        out[1] = Int64(Boolean((n + 1, n, n) < (n, n, n + 1)))
        out[2] = Int64(Boolean((n, n) < (n, n, n)))

    out = np.zeros(3, np.int64)
    f(from_dlpack(out), 1)
    return out.tolist()


def test_the_first_difference_decides(fault):
    fault(scenario, cured=[0, 0, 1], symptom=[1, 1, 1])
