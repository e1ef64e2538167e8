import numpy as np
from cutlass import cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, t):
        out[0] = t.load().reduce(cute.ReductionOp.MAX, -9, 0)

    out = np.zeros(1, np.int64)
    f(from_dlpack(out), from_dlpack(np.array([-3, 5, 2, -8], np.int64)))
    return out[0].item()


def test_the_largest_integer_is_found(fault):
    fault(scenario, cured=5, error="unsupported reduction type")
