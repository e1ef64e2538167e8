import pytest
from cutlass import Float4E2M1FN, Float6E2M3FN, Int4, Int8, Int64, cute
from cutlass.cute.runtime import from_dlpack, make_fake_compact_tensor, make_ptr, nullptr

from harness import fresh


def scenario():
    import numpy as np

    @cute.jit
    def f(out, pointer):
        out[0] = Int64(cute.recast_ptr(pointer + 2, dtype=Int8)[0])

    data, out, found = np.int8([10, 11, 12]), np.zeros(1, np.int64), []
    for dtype in (Int4, Float4E2M1FN):
        compiled = cute.compile(f, from_dlpack(out), nullptr(dtype))
        compiled(from_dlpack(out), make_ptr(dtype, data.ctypes.data) + 2)
        found.append(out.item())
    make_ptr(Float6E2M3FN, 4097)
    return found


def test_a_pointer_needs_no_alignment(fault):
    fault(scenario, cured=[12, 12], error="ZeroDivisionError")


def half_a_byte_further():
    try:
        return str(make_ptr(Int4, 4096, assumed_align=16) + 1)[:22]
    except ValueError as error:
        return "inside a byte" in str(error)


def test_an_offset_is_not_rounded_down(fault):
    fault(half_a_byte_further, cured=True, symptom="Ptr<0x0000000000001000")


def shared_memory():
    @cute.kernel
    def kernel(t):
        for pointer in (cute.arch.alloc_smem(Int4, 8), cute.arch.get_dyn_smem(Int4)):
            cute.make_tensor(pointer, 8).store(t.load())

    @cute.jit
    def launch(t):
        kernel(t).launch(grid=(1, 1, 1), block=(1, 1, 1))

    return "st.shared" in cute.compile(launch, make_fake_compact_tensor(Int4, (8,)), options="--keep-ptx").__ptx__


def test_shared_memory_needs_none_either(fault):
    fault(shared_memory, cured=True, error="alignment", CUTE_DSL_ARCH="sm_90a")


@pytest.mark.parametrize(("count", "size"), [(3, 2), (4, 2)])
def test_a_range_in_a_struct_has_room_for_its_last_item(count, size):
    def size_of(count):
        from cutlass import Int4, cute

        return cute.struct.MemRange[Int4, count].size_in_bytes

    assert fresh(size_of, count).value == size
