import numpy as np
from cutlass import Boolean, Float32, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, t):
        v = t.load()
        out[0], out[1] = Float32(max(v, 2 * v, 3 * v)[0]), Float32(v.to(Boolean)[0])

    out = np.zeros(2, np.float32)
    f(from_dlpack(out), from_dlpack(np.int32([4, 4])))
    return out.tolist()


def test_maximum_and_truth(fault):
    fault(scenario, cured=[12, 1], symptom=[8, 0])
