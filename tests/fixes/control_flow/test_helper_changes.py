from pathlib import Path

import numpy as np
from cutlass import DSLRuntimeError, Int32, cute
from cutlass.cute.runtime import from_dlpack

from harness import run_python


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


def lost_in_a_copy():
    @cute.jit
    def add_up(sums, n):
        for i in range(n):
            sums[0] += i

    @cute.jit
    def f(out, n: Int32):
        sums = [Int32(0)]
        add_up(sums, n)
        out[0] = sums[0]

    out = np.zeros(1, np.int32)
    try:
        f(from_dlpack(out), 5)
    except DSLRuntimeError as error:
        return "refused" if "sums[0]" in str(error) else str(error)
    return out[0].item()


def test_a_change_that_the_caller_would_miss_is_refused(fault):
    fault(lost_in_a_copy, cured="refused", symptom=0)


def test_a_users_module_whose_name_starts_like_the_dsls_is_watched_too():
    Path("cutlass_kernels.py").write_text(Path(__file__).read_text())
    assert run_python("-c", "import cutlass_kernels; print(cutlass_kernels.scenario())").stdout == "refused\n"
