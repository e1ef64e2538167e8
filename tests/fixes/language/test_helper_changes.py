import numpy as np
from cutlass import DSLRuntimeError, Int32, cute
from cutlass.cute.runtime import from_dlpack


def raise_the_flag(flags):
    flags[0] = Int32(1)


def scenario():
    @cute.jit
    def f(out, n: Int32):
        flags = [Int32(0)]
        if n > 0:
            raise_the_flag(flags)
        out[0] = flags[0]

    out = np.zeros(1, np.int32)
    try:
        f(from_dlpack(out), 0)
    except DSLRuntimeError as error:
        return "refused" if "flags[0]" in str(error) else str(error)
    return out[0].item()


def test_a_change_that_would_always_happen_is_refused(fault):
    fault(scenario, cured="refused", symptom=1)
