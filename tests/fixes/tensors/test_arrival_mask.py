import itertools

import numpy as np
from cutlass import Int32, cute
from cutlass.cute.runtime import from_dlpack
from cutlass.pipeline import PipelineTmaUmma

from harness import fresh


def masks(shape, stride, modes=(1, 1)):
    """Of each block in the cluster. The host plays one after the other."""
    cute.arch.make_warp_uniform = lambda value, **where: value

    @cute.jit
    def f(out):
        layout = cute.make_layout(shape, stride=stride)
        for_each_block(out, layout)

    def for_each_block(out, layout):
        for rank in range(cute.size(layout)):
            cute.arch.block_idx_in_cluster = lambda rank=rank, **where: Int32(rank)
            out[rank] = Int32(PipelineTmaUmma._compute_mcast_arrival_mask(layout, modes))

    out = np.zeros(np.prod(np.hstack(shape)), np.int32)
    f(from_dlpack(out))
    return out.tolist()


def scenario():
    return masks((1, 4, 1, 1), (1, 1, 4, 4))[0], masks((1, 2, 2, 1), (1, 1, 2, 4))[0]


def test_only_the_row_and_the_column_are_signalled(fault):
    fault(scenario, cured=(0b1111, 0b0111), symptom=(0b11111, 0b1111))


def test_each_block_of_paired_and_unpaired_clusters():
    def run(file, cases):
        import runpy

        return list(map(runpy.run_path(file)["masks"], *zip(*cases, strict=True)))

    def expected(pair, modes):
        places = [(rank // pair % 2, rank // pair // 2) for rank in range(4 * pair)]
        return [
            sum(1 << i for i, (m, n) in enumerate(places) if (modes[0] and m == row) or (modes[1] and n == column))
            for row, column in places
        ]

    firsts = [(1, 1, 1), (1, 0, 1), ((1,), (3,), 1), (2, 1, 2)]  # The first mode's shape, stride and size.
    cases = list(itertools.product(firsts, [(1, 1), (1, 0), (0, 1)]))
    layouts = [((shape, 2, 2, 1), (stride, size, 2 * size, 0), modes) for (shape, stride, size), modes in cases]
    assert fresh(run, __file__, layouts).value == [expected(first[2], modes) for first, modes in cases]
