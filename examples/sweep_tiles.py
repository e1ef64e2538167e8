"""Compile a GEMM for several tile sizes on every core, and drop those that spill registers. It needs no GPU.

    python sweep_tiles.py

The workers return their compiled functions, which this process can call or export as if it had compiled them itself.
"""

import time
from concurrent.futures import ProcessPoolExecutor

import cutlass
from cuda.bindings.driver import CUstream
from cutlass import Float16, Float32, cute
from cutlass.cute.nvgpu import warp
from cutlass.cute.runtime import make_fake_stream, make_fake_tensor

import cutlass_dsl_fixed

# A worker cannot always see the GPU, so state its arch.
ARCH = "sm_90a"
THREADS = 128
# Each thread keeps rows * columns / THREADS sums in its 255 registers, so the largest tiles spill to local memory.
TILES = [(32, 32), (64, 64), (128, 64), (128, 128), (256, 128), (256, 192)]
STEP = 16


@cute.kernel
def gemm_kernel(a: cute.Tensor, b: cute.Tensor, c: cute.Tensor, mma: cute.TiledMma, tile: cutlass.Constexpr):
    row, column, _ = cute.arch.block_idx()
    mine = mma.get_slice(cute.arch.thread_idx()[0])
    my_a = mine.partition_A(cute.local_tile(a, (tile[0], STEP), (row, None)))
    my_b = mine.partition_B(cute.local_tile(b, (tile[1], STEP), (column, None)))
    my_c = mine.partition_C(cute.local_tile(c, tile, (row, column)))
    a_registers = mma.make_fragment_A(my_a[None, None, None, 0])
    b_registers = mma.make_fragment_B(my_b[None, None, None, 0])
    total = cute.make_rmem_tensor(my_c.shape, Float32)
    total.fill(0)
    for step in range(a.shape[1] // STEP, unroll=1):
        cute.autovec_copy(my_a[None, None, None, step], a_registers)
        cute.autovec_copy(my_b[None, None, None, step], b_registers)
        cute.gemm(mma, total, a_registers, b_registers, total)
    cute.autovec_copy(total, my_c)


@cute.jit
def gemm(a: cute.Tensor, b: cute.Tensor, c: cute.Tensor, stream: CUstream, tile: cutlass.Constexpr):
    """C = A times B transposed. A is (m, k), B is (n, k) and C is (m, n), all row-major and in whole tiles."""
    mma = cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, STEP)), (2, 2, 1))
    grid = c.shape[0] // tile[0], c.shape[1] // tile[1], 1
    gemm_kernel(a, b, c, mma, tile).launch(grid=grid, block=(THREADS, 1, 1), stream=stream)


def matrix(dtype, rows, columns):
    """It describes every row-major matrix whose sizes are multiples of these."""
    shape = cute.sym_int(divisibility=rows), cute.sym_int(divisibility=columns)
    return make_fake_tensor(dtype, shape, (cute.sym_int(divisibility=8), 1), assumed_align=16)


def compile_one(tile):
    rows, columns = tile
    matrices = matrix(Float16, rows, STEP), matrix(Float16, columns, STEP), matrix(Float32, rows, columns)
    return cute.compile(gemm, *matrices, make_fake_stream(), tile, options=f"--gpu-arch {ARCH}")


def main():
    start = time.perf_counter()
    with ProcessPoolExecutor() as pool:
        kernels = dict(zip(TILES, pool.map(compile_one, TILES), strict=True))
    print(f"compiled {len(kernels)} tile sizes for {ARCH} in {time.perf_counter() - start:.1f} s")
    for (rows, columns), compiled in kernels.items():
        (kernel,) = cutlass_dsl_fixed.resources(compiled)
        verdict = f"dropped, as it spills {kernel.local_bytes} bytes" if kernel.local_bytes else "kept"
        print(f"{rows:3} x {columns:3}: {kernel.registers:3} registers, {verdict}")


if __name__ == "__main__":
    main()
