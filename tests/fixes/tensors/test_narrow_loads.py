import re

import cutlass
from cutlass import BFloat16, cute
from cutlass._mlir import ir
from cutlass.cute.runtime import make_fake_compact_tensor

HOPPER = {"CUTE_DSL_ARCH": "sm_90a"}


def _ptx(body, *dtypes):
    @cute.kernel
    def kernel(tensors):
        for t in tensors:
            body(t)

    @cute.jit
    def launch(tensors):
        kernel(tensors).launch(grid=(1, 1, 1), block=(1, 1, 1))

    tensors = tuple(make_fake_compact_tensor(each, (64,), assumed_align=16) for each in dtypes)
    return cute.compile(launch, tensors, options="--keep-ptx").__ptx__


def _widths(ptx):
    """Of the loads and of the stores."""
    return [re.findall(rf"{start}\.((?:v\d\.)?)[a-z](\d+)", ptx) for start in ("ld.global.cv", "st.global.cs")]


def scenario():
    def copy(t):
        value = cute.arch.load(t.iterator, t.element_type, cop="cv")
        assert type(value) is t.element_type
        cute.arch.store(t.iterator + 1, value, cop="cs")

    dtypes = BFloat16, cutlass.Float16, cutlass.Float8E4M3FN, cutlass.TFloat32, cutlass.Boolean
    return [[int(bits) for _, bits in each] for each in _widths(_ptx(copy, *dtypes))]


def test_a_scalar_of_any_type_is_moved_by_one_instruction(fault):
    fault(scenario, cured=[[16, 16, 8, 32, 8]] * 2, error="nvvm.load.ext", **HOPPER)


def vectors():
    counts = {cutlass.Float32: 1, cutlass.Float8E5M2: 4, cutlass.Float4E2M1FN: 8, cutlass.Boolean: 8}

    def copy(t):
        kind = ir.VectorType.get([counts[t.element_type]], t.element_type.mlir_type)
        cute.arch.store(t.iterator + 32, cute.arch.load(t.iterator, kind, cop="cv"), cop="cs")

    return [[int(count[1:2] or 1) * int(bits) for count, bits in each] for each in _widths(_ptx(copy, *counts))]


def test_so_is_a_short_vector(fault):
    fault(vectors, cured=[[32, 32, 32, 64]] * 2, error="status -", **HOPPER)


def exchange():
    try:
        _ptx(lambda t: cute.arch.atomic_exch(t.iterator, t[1]), BFloat16)
    except cutlass.DSLRuntimeError as error:
        return "atomic_cas" in str(error)


def test_an_exchange_of_halves_is_refused(fault):
    fault(exchange, cured=True, error="status -", **HOPPER)
