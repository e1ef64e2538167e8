"""The arrival mask of `PipelineTmaUmma` names only a CTA's row and column."""

import unittest
from unittest import mock

import numpy as np
from cutlass import Constexpr, Int32, cute, pipeline


@cute.jit
def _store_mask(out: cute.Tensor, shape: Constexpr, stride: Constexpr):
    cluster = cute.make_layout(shape, stride=stride)
    mask = pipeline.PipelineTmaUmma._compute_mcast_arrival_mask(cluster, (1, 1))
    out[0] = Int32(mask)


def _mask_of_first_cta(shape, stride):
    """The host plays that CTA."""
    out = np.zeros(1, np.int32)
    with mock.patch.multiple(
        cute.arch,
        block_idx_in_cluster=lambda **where: Int32(0),
        make_warp_uniform=lambda value, **where: value,
    ):
        _store_mask(cute.runtime.from_dlpack(out), shape, stride)
    return out[0]


class TestMcastArrivalMask(unittest.TestCase):
    def test_stays_inside_the_cluster(self):
        self.assertEqual(_mask_of_first_cta((1, 4, 1, 1), (1, 1, 4, 4)), 0b1111)

    def test_leaves_out_the_diagonal(self):
        self.assertEqual(_mask_of_first_cta((1, 2, 2, 1), (1, 1, 2, 4)), 0b0111)

    def test_pairs_include_the_peer(self):
        self.assertEqual(_mask_of_first_cta((2, 2, 2, 1), (1, 2, 4, 0)), 0b111111)


if __name__ == "__main__":
    unittest.main()
