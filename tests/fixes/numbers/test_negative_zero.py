import numpy as np
from cutlass import Float32, Int32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, x: Float32):
        out[0], out[1] = (x * 0.0).bitcast(Int32), (x * -0.0).bitcast(Int32)

    out = np.zeros(2, np.int32)
    f(from_dlpack(out), 1.0)
    return out.tolist()


def test_both_zeros_in_one_function(fault):
    fault(scenario, cured=[0, -2147483648], symptom=[0, 0])
