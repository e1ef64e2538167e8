import cutlass
import pytest
from cutlass import Float16, Float32, Int32, cute

from harness import STOCK, fresh


def _swizzled(shape, stride):
    return cute.make_composed_layout(cute.make_swizzle(3, 4, 3), 0, cute.make_layout(shape, stride=stride))


def _tensor(shape, stride):
    return cute.make_tensor(cute.make_ptr(Float16, 0, cutlass.AddressSpace.smem), _swizzled(shape, stride))


def _copy(n):
    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), Float16)
    return cute.make_tiled_copy_tv(atom, cute.make_layout((4, 2)), cute.make_layout((1, 8))).get_slice(n)


def _mma(n):
    return cute.make_tiled_mma(cute.nvgpu.warp.MmaF16BF16Op(Float16, Float32, (16, 8, 16))).get_slice(n)


def _stage():
    return cute.slice_(_swizzled((8, 64, 3), (64, 1, 512)), (None, None, 0))


def _traced(function):
    found = []

    @cute.jit
    def f(n: Int32):
        found.append(function(n))

    try:
        cute.compile(f, 1)
    except cutlass.DSLRuntimeError as error:
        return "refused" if "swizzled layout" in str(error) else str(error)
    return found[0]


def of_a_layout():
    return _traced(lambda n: cute.slice_(_swizzled((12, 2), (2, 1)), (None, 1)))


def of_a_dynamic_layout():
    return _traced(lambda n: _tensor((n, 64), (64, 1))[None, 1])


def of_three_stages():
    return _traced(lambda n: _tensor((8, 64, 3), (64, 1, 512))[None, None, n])


def at_a_dynamic_place():
    return _traced(lambda n: _tensor((48, 4), (1, 48))[None, n])


def that_keeps_no_mode():
    return _traced(lambda n: cute.slice_(_tensor((8, 64), (64, 1)), (1, 1)))


def tile():
    return _traced(lambda n: cute.local_tile(_tensor((12, 2), (2, 1)), (12, 1), (0, 1)))


def partition():
    return _traced(lambda n: cute.local_partition(_tensor((12, 2), (2, 1)), cute.make_layout((1, 2)), n))


def partition_for_a_copy():
    return _traced(lambda n: _copy(n).partition_S(_tensor((8, 64, 3), (64, 1, 512))))


def partition_for_an_mma():
    return _traced(lambda n: _mma(n).partition_A(_tensor((16, 96), (1, 16))))


def load_through_a_failed_slice():
    return _traced(lambda n: cute.printf(cute.make_tensor(_tensor(8, 1).iterator, _stage())[n]))


@pytest.mark.parametrize(
    "case",
    [
        *(of_a_layout, of_a_dynamic_layout, of_three_stages, that_keeps_no_mode, tile, partition),
        *(at_a_dynamic_place, partition_for_a_copy, partition_for_an_mma, load_through_a_failed_slice),
    ],
)
def test_a_slice_that_the_compiler_cannot_take_is_refused(fault, case):
    # Stock mostly dies of a signal. Now and then it asks for a huge allocation instead.
    fault(case, cured="refused", error="status -|std::bad_alloc")


def scenario():
    def take(n):
        t = _tensor((16, 64, 2), (64, 1, 1024))
        stage = t[None, None, n]
        parts = [stage, t[None, None, None], stage[3, None], cute.local_tile(stage, (8, 16), (n, None))]
        parts += [_copy(n).partition_D(t), _mma(n).partition_A(t), cute.slice_(_swizzled((12, 2), (2, 1)), (1, None))]
        return [str(each.type) for each in (*parts, _stage().outer)]

    return _traced(take)


def test_the_others_are_as_on_stock():
    def run(file):
        import runpy

        return runpy.run_path(file)["scenario"]()

    types = fresh(run, __file__).value
    assert len(types) == 8
    assert types == fresh(run, __file__, **STOCK).value
