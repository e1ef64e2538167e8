"""The fixes of operators leave each type as stock has it, and refuse nothing that stock compiles."""

from harness import STOCK, fresh


def types_and_values():
    import numpy as np
    from cutlass import Boolean, Float16, Float32, Float64, Int4, Int32, TFloat32, Uint32, as_numeric, cute, select_
    from cutlass.cute.runtime import from_dlpack

    types = []

    @cute.jit
    def f(out, t, n: Int32):
        v, add = t.load(), cute.ReductionOp.ADD
        halves = v.to(Float16)
        results = [
            not v.reduce(add, 0, 0),
            not (v - v).reduce(add, 0, 0),
            v.to(Uint32).reduce(add, 0, 0),
            select_(n > 0, Uint32(n), Uint32(7)),
            (n, n) < (n, n + 1),
            (n + 1, n) <= (n, n),
            (n,) < (n, n),
            v / 2,
            v.to(Int4).to(Boolean),
            v.to(Float32).to(TFloat32).to(Boolean),
            max(v, v, 9),
            max(halves, halves, 9.5),
            max(v, v, v.to(Float32) * 2),
            max(v + 2**30 + 1, v, 0.5),
        ]
        for i, each in enumerate(results):
            number = as_numeric(each[0] if isinstance(each, cute.TensorSSA) else each)
            types.append((type(each).__name__, type(number).__name__))
            out[i] = Float64(number)

    out = np.zeros(14)
    f(from_dlpack(out), from_dlpack(np.int32([4, 4])), 1)
    return types, out.tolist()


def test_operators_have_stocks_types_and_the_right_values():
    types, values = fresh(types_and_values, CUTE_DSL_ARCH="sm_90a").value
    assert types == fresh(types_and_values, CUTE_DSL_ARCH="sm_90a", **STOCK).value[0]
    assert values == [0, 1, 8, 1, 1, 0, 1, 2, 1, 1, 9, 9.5, 8, 2**30 + 5]


def asks_for_a_stream():
    from cutlass import Float32, cute
    from cutlass.cute.runtime import make_fake_tensor

    @cute.jit
    def f(pair: tuple):
        pass

    vector = make_fake_tensor(Float32, (4,), (1,))
    return "llvm.call @TVMFFIEnvGetStream" in str(
        cute.compile(f, (vector, vector), options="--enable-tvm-ffi").ir_module
    )


def test_nested_tensors_cost_no_look_up_of_a_stream_that_stock_does_without():
    ours, stock = (fresh(asks_for_a_stream, CUTE_DSL_ARCH="sm_90a", **each).value for each in ({}, STOCK))
    assert ours == stock
