import numpy as np
from cutlass import Int64, cute
from cutlass.cute.runtime import from_dlpack


def scenario():
    @cute.jit
    def f(out, n: Int64):
        out[0] = Int64(cute.make_layout((n, 2)).shape[0])

    out = np.zeros(1, np.int64)
    f(from_dlpack(out), Int64(5_000_000_000))
    return out[0].item()


def test_an_extent_comes_back_whole(fault):
    fault(scenario, cured=5000000000, symptom=705_032_704)
