import re

import numpy as np
import pytest
from cutlass import Constexpr, Float16, Float32, Int32, cute
from cutlass.cute.nvgpu import MmaUniversalOp, OperandMajorMode, warpgroup
from cutlass.cute.runtime import from_dlpack, make_fake_compact_tensor

from harness import STOCK, fresh


def filled(value, shape=(1, 1, 1)):
    fragment = cute.make_rmem_tensor(shape, Float32)
    fragment.fill(value)
    return fragment


def multiply(out, way, zero):
    """D = 2 * 3 + 10, with a second step along K in some."""
    atom = cute.make_mma_atom(MmaUniversalOp(Float32))
    d, a, b, c = filled(-1.0), filled(2.0), filled(3.0), filled(10.0)
    both = filled(10.0, (1, 1, 1, 2))
    if way == "two steps":
        a, b = filled(2.0, (1, 1, 2)), filled(3.0, (1, 1, 2))
    elif way == "d is a":
        d = a
    elif way == "slices":
        d, c = both[None, None, None, 0], both[None, None, None, 1]
    elif way == "the same at run time":
        d, c = both[None, None, None, 0], both[None, None, None, zero]
    if way == "atom":
        cute.mma_atom_call(atom, *(each[None, 0, 0] for each in (d, a, b, c)))
    else:
        cute.gemm(atom, d, a, b, c)
    out[0], out[1] = d[0], c[0]


def scenario():
    @cute.jit
    def f(out, way: Constexpr, zero: Int32):
        multiply(out, way, zero)

    found, out = [], np.zeros(2, np.float32)
    for way in ("gemm", "atom", "two steps", "d is a", "slices", "the same at run time"):
        f(from_dlpack(out), way, 0)
        found.append(out.tolist())
    return found


def test_d_gets_the_result_and_c_is_kept(fault):
    cured = [[16, 10], [16, 10], [22, 10], [16, 10], [16, 10], [16, 16]]
    fault(scenario, cured=cured, symptom=[[-1, 16], [-1, 16], [-1, 22], [2, 16], [10, 16], [16, 16]])


def refused_warpgroup_mmas():
    @cute.kernel
    def kernel(out, mma, way: Constexpr, n: Int32):
        memory = cute.arch.get_dyn_smem(Float16, alignment=1024)
        operand = cute.make_tensor(memory, cute.make_layout(((8, 8), (8, 2)), stride=((8, 128), (1, 64))))
        a = mma.make_fragment_A(mma.get_slice(0).partition_A(operand))
        b = mma.make_fragment_B(mma.get_slice(0).partition_B(operand))
        shape = mma.partition_shape_C((64, 64))
        one, other = cute.make_rmem_tensor(shape, Float32), mma.make_fragment_C(shape)
        both = cute.make_rmem_tensor((*shape, 2), Float32)
        alias = one
        for i in range(n):
            one.fill(0.0), other.fill(0.0), alias.fill(0.0)  # The loop now carries them.
            half = lambda index: both[None, None, None, index]  # noqa: E731
            d, c = {
                "fragments": (one, other),
                "halves": (half(0), half(1)),
                "one half twice": (half(i % 2), half(i % 2)),
                "unknown halves": (half(i), half(n)),
                "two names": (one, alias),
            }[way]
            cute.gemm(mma, d, a, b, c)
        out[0] = one[0]

    @cute.jit
    def launch(out, way: Constexpr):
        major = OperandMajorMode.K
        op = warpgroup.MmaF16BF16Op(Float16, Float32, (64, 64, 16), warpgroup.OperandSource.SMEM, major, major)
        kernel(out, cute.make_tiled_mma(op), way, 1).launch(grid=(1, 1, 1), block=(128, 1, 1))

    refused = []
    for way in ("fragments", "halves", "one half twice", "unknown halves", "two names"):
        try:
            cute.compile(launch, make_fake_compact_tensor(Float32, (1,)), way)
        except Exception as error:
            refused.append(way if re.search(r"Copy\s+C\s+into\s+D", str(error)) else str(error))
    return refused


def test_a_warpgroup_mma_is_refused_only_where_d_is_surely_not_c(fault):
    fault(refused_warpgroup_mmas, cured=["fragments", "halves"], symptom=[], CUTE_DSL_ARCH="sm_90a")


def on_tensor_cores(is_launched):
    """D = A @ B.T + C by one warp. Without a launch, it returns the number of MMA instructions."""
    import numpy as np
    from cutlass import Float16, Float32, cute
    from cutlass.cute.nvgpu import warp
    from cutlass.cute.runtime import from_dlpack

    @cute.kernel
    def kernel(d, a, b, c):
        mma = cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, 16)))
        mine = mma.get_slice(cute.arch.thread_idx()[0])
        parts = [mine.partition_C(d), mine.partition_A(a), mine.partition_B(b), mine.partition_C(c)]
        fragments = [cute.make_rmem_tensor(each.shape, each.element_type) for each in parts]
        for part, fragment in zip(parts, fragments, strict=True):
            cute.basic_copy(part, fragment)
        cute.gemm(mma, *fragments)
        cute.basic_copy(fragments[0], parts[0])
        cute.basic_copy(fragments[3], parts[3])

    @cute.jit
    def launch(d, a, b, c):
        kernel(d, a, b, c).launch(grid=(1, 1, 1), block=(32, 1, 1))

    random = np.random.default_rng(0)
    kinds = [((32, 16), "f"), ((32, 32), "e"), ((16, 32), "e"), ((32, 16), "f")]
    arrays = [random.integers(-4, 5, shape).astype(dtype) for shape, dtype in kinds]
    if not is_launched:
        return cute.compile(launch, *map(from_dlpack, arrays), options="--keep-ptx").__ptx__.count("mma.sync")
    import torch

    d, a, b, c = (torch.from_numpy(each).cuda() for each in arrays)
    expected, addend = a.float() @ b.float().T + c, c.clone()
    launch(*map(from_dlpack, (d, a, b, c)))
    return torch.equal(d, expected), torch.equal(c, addend)


def test_a_warps_mma_compiles():
    assert fresh(on_tensor_cores, False, CUTE_DSL_ARCH="sm_90a").value == 8


@pytest.mark.gpu
def test_a_warps_mma_gives_pytorchs_numbers():
    pytest.importorskip("torch")
    assert fresh(on_tensor_cores, True, cold=True).value == (True, True)
    assert fresh(on_tensor_cores, True, cold=True, **STOCK).value == (False, False)
