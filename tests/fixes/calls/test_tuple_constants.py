from typing import NamedTuple

import cutlass
from cutlass import cute


class Tiling(NamedTuple):
    rows: cutlass.Int32
    tile: int


@cute.kernel
def device(tiling, seen: cutlass.Constexpr):
    seen.append(isinstance(tiling.tile, int))


@cute.jit
def host(tiling, last: cutlass.Int64, seen: cutlass.Constexpr):
    seen += [tiling.tile, type(last).__name__]
    device(tiling, seen).launch(grid=(1, 1, 1), block=(1, 1, 1))


def scenario():
    seen = []
    cute.compile(host, Tiling(cutlass.Int32(0), 128), 0, seen, options="--gpu-arch sm_80")
    return seen


def test_number_before_another_argument(fault):
    fault(scenario, cured=[128, "Int64", False], error="StopIteration")
