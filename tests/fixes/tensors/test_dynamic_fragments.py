from cutlass import DSLRuntimeError, Float16, Float32, cute
from cutlass.cute.nvgpu import warp
from cutlass.cute.runtime import make_fake_tensor

from harness import RELEASE, fresh


def outcome(registers_of):
    @cute.kernel
    def kernel(t):
        mma = cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, 16)))
        registers = registers_of(mma, mma.get_slice(0), t)
        for i in range(t.shape[0]):
            registers[i] = t[i].to(registers.element_type)
        t[0] = registers[t.shape[1]].to(Float16)

    @cute.jit
    def launch(t):
        kernel(t).launch(grid=(1, 1, 1), block=(32, 1, 1))

    matrix = make_fake_tensor(Float16, (cute.sym_int(), cute.sym_int()), (cute.sym_int64(), 1))
    try:
        cute.compile(launch, matrix, options="--gpu-arch sm_90a")
    except DSLRuntimeError as error:
        return "refused" if "needs a static shape" in str(error) and __file__ in str(error) else str(error)
    return "compiled"


def scenario():
    return [
        outcome(lambda mma, mine, t: mma.make_fragment_A(mine.partition_A(t))),
        outcome(lambda mma, mine, t: mine.make_fragment_B(mine.partition_B(t))[None, 0, 0]),
        outcome(lambda mma, mine, t: mma.make_fragment_C(mma.partition_shape_C(t.shape))),
        outcome(lambda mma, mine, t: mma.make_fragment_A(mine.partition_A(cute.local_tile(t, (16, 16), (0, 0))))),
    ]


def test_a_dynamic_shape_is_refused_and_a_dynamic_stride_is_not(fault):
    fault(scenario, cured=["refused", "refused", "refused", "compiled"], error="status -11")


def test_one_that_only_lends_its_layout_compiles_where_it_does_on_stock():
    def run(file):
        import runpy

        from cutlass import cute

        def like_a_slice(mma, mine, t):
            return cute.make_rmem_tensor_like(mma.make_fragment_A(mine.partition_A(t))[None, 0, 0])

        return runpy.run_path(file)["outcome"](like_a_slice) == "compiled"

    assert fresh(run, __file__).value == (RELEASE >= "4.9")
