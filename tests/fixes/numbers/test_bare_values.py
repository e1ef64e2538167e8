import numpy as np
from cutlass import Boolean, Int64, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, t):
        out[0] = Int64(Boolean(not t.load().reduce(cute.ReductionOp.ADD, 0, 0)))

    out = np.ones(1, np.int64)
    f(from_dlpack(out), from_dlpack(np.int32([2, 2])))
    return out.tolist()


def test_not_of_a_sum(fault):
    fault(scenario, cured=[0], symptom=[1])
