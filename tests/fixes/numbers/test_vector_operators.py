import numpy as np
from cutlass import Boolean, DSLRuntimeError, Float32, cute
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


def with_a_larger_third():
    @cute.jit
    def f(out, one, two):
        out[0] = Float32(max(one.load(), one.load(), two.load())[0])

    out = np.zeros(1, np.float32)
    try:
        f(from_dlpack(out), from_dlpack(np.int32([1])), from_dlpack(np.int32([5, 6])))
    except DSLRuntimeError as error:
        return "largest first" in str(error)
    return out.tolist()


def test_a_third_argument_that_does_not_fit_is_refused(fault):
    fault(with_a_larger_third, cured=True, symptom=[1])


def with_a_column():
    @cute.jit
    def f(out, t):
        v = t.load()
        best = max(v, v, (v * 2).reshape((2, 1)))
        out[0], out[1] = best[1], len(best.shape)

    out = np.zeros(2, np.int32)
    f(from_dlpack(out), from_dlpack(np.int32([5, 6])))
    return out.tolist()


def test_one_of_another_rank_is_used(fault):
    fault(with_a_column, cured=[12, 1], symptom=[6, 1])
