"""A hit loads the TVM-FFI entry point too, which holds more than the traced program does."""

import pytest

from harness import fresh


def scenario(is_shared, is_patched):
    import sys

    import numpy as np
    from cutlass import AddressSpace, Float32, cute
    from cutlass.base_dsl.tvm_ffi_builder.tvm_ffi_builder import TVMFFIFunctionBuilder as Builder

    @cute.jit
    def f(a, b):
        b[0] = a[0]

    made, attach = [], Builder.attach_ffi_func
    if is_patched:
        Builder.attach_ffi_func = lambda *args, **kwargs: attach(*args, **kwargs)
    sizes = [cute.sym_int()] * 2 if is_shared else [cute.sym_int(), cute.sym_int()]
    tensors = [cute.runtime.make_fake_compact_tensor(Float32, (each,), memspace=AddressSpace.generic) for each in sizes]
    sys.setprofile(lambda frame, *_: made.append(True) if frame.f_code is attach.__code__ else None)
    compiled = cute.compile(f, *tensors, options="--enable-tvm-ffi")
    sys.setprofile(None)
    try:
        compiled(np.zeros(2, np.float32), np.zeros(3, np.float32))
    except ValueError as error:
        return {"made": bool(made), "refuses": "Mismatched b.shape" in str(error)}
    return {"made": bool(made), "refuses": False}


@pytest.mark.parametrize("level", ["1", "direct"])
def test_it_is_made_once_for_each_description_and_always_under_a_patch(level):
    def run(is_shared, is_patched=False):
        found = fresh(scenario, is_shared, is_patched, CUTE_DSL_ARCH="sm_90a", CUTLASS_DSL_FIXED_CACHE=level).value
        assert found["refuses"] == is_shared
        return found["made"]

    assert [run(True), run(False), run(True), run(False), run(True, True)] == [True, True, False, False, True]
