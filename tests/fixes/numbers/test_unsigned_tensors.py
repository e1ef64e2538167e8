import numpy as np
from cutlass import Int64, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, t):
        out[0] = Int64(cute.domain_offset((1,), t)[0])

    out = np.zeros(1, np.int64)
    f(from_dlpack(out), from_dlpack(np.array([1, 200], np.uint8)))
    return out[0].item()


def test_a_view_reads_what_the_tensor_holds(fault):
    fault(scenario, cured=200, symptom=-56)
