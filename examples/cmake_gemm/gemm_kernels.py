"""C = A times B transposed, in two kernels. They are written to be read, not for speed.

A is (m, k) and B is (n, k), in half precision; C is (m, n), in single. All are row-major, and m, n and k
are multiples of 64.
"""

import cutlass
from cuda.bindings.driver import CUstream
from cutlass import Float16, Float32, cute
from cutlass.cute.nvgpu import OperandMajorMode, warp, warpgroup

TILE = 64
THREADS = 128


def launch(kernel, c, stream):
    kernel.launch(grid=(c.shape[0] // TILE, c.shape[1] // TILE, 1), block=(THREADS, 1, 1), stream=stream)


def tiles_of_this_block(a, b, c, step):
    row, column, _ = cute.arch.block_idx()
    return (
        cute.local_tile(a, (TILE, step), (row, None)),
        cute.local_tile(b, (TILE, step), (column, None)),
        cute.local_tile(c, (TILE, TILE), (row, column)),
    )


@cute.kernel
def ampere_kernel(a: cute.Tensor, b: cute.Tensor, c: cute.Tensor, mma: cute.TiledMma):
    """Each warp multiplies from its registers, with mma.sync."""
    a_tiles, b_tiles, c_tile = tiles_of_this_block(a, b, c, 16)
    mine = mma.get_slice(cute.arch.thread_idx()[0])
    my_a, my_b, my_c = mine.partition_A(a_tiles), mine.partition_B(b_tiles), mine.partition_C(c_tile)
    a_registers = mma.make_fragment_A(my_a[None, None, None, 0])
    b_registers = mma.make_fragment_B(my_b[None, None, None, 0])
    total = cute.make_rmem_tensor(my_c.shape, Float32)
    total.fill(0)
    for step in range(cute.size(a_tiles, mode=[2])):
        cute.autovec_copy(my_a[None, None, None, step], a_registers)
        cute.autovec_copy(my_b[None, None, None, step], b_registers)
        cute.gemm(mma, total, a_registers, b_registers, total)
    cute.autovec_copy(total, my_c)


@cute.jit
def ampere_gemm(a: cute.Tensor, b: cute.Tensor, c: cute.Tensor, stream: CUstream):
    mma = cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, 16)), (2, 2, 1))
    launch(ampere_kernel(a, b, c, mma), c, stream)


def shared_tile():
    atom = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.K_SW128, Float16)
    layout = cute.tile_to_shape(atom, (TILE, TILE), order=(0, 1))
    memory = cute.arch.alloc_smem(Float16, TILE * TILE, alignment=1024)
    return cute.make_tensor(cute.recast_ptr(memory, layout.inner, Float16), layout.outer)


@cute.kernel
def hopper_kernel(a: cute.Tensor, b: cute.Tensor, c: cute.Tensor, mma: cute.TiledMma):
    """The four warps multiply together from shared memory, with wgmma, which only sm_90a has."""
    thread = cute.arch.thread_idx()[0]
    a_tiles, b_tiles, c_tile = tiles_of_this_block(a, b, c, TILE)
    shared_a, shared_b = shared_tile(), shared_tile()
    mine = mma.get_slice(thread)
    a_operand = mma.make_fragment_A(mine.partition_A(shared_a))
    b_operand = mma.make_fragment_B(mine.partition_B(shared_b))
    my_c = mine.partition_C(c_tile)
    total = cute.make_rmem_tensor(my_c.shape, Float32)
    total.fill(0)
    mma.set(warpgroup.Field.ACCUMULATE, True)
    for step in range(cute.size(a_tiles, mode=[2])):
        for index in range(thread, TILE * TILE, THREADS):
            row, column = index // TILE, index % TILE
            shared_a[row, column] = a_tiles[row, column, step]
            shared_b[row, column] = b_tiles[row, column, step]
        cute.arch.fence_proxy("async.shared", space="cta")
        cute.arch.sync_threads()
        warpgroup.fence()
        for part in cutlass.range_constexpr(TILE // 16):
            cute.gemm(mma, total, a_operand[None, None, part], b_operand[None, None, part], total)
        warpgroup.commit_group()
        warpgroup.wait_group(0)
        cute.arch.sync_threads()
    cute.autovec_copy(total, my_c)


@cute.jit
def hopper_gemm(a: cute.Tensor, b: cute.Tensor, c: cute.Tensor, stream: CUstream):
    along_k = OperandMajorMode.K
    operation = warpgroup.MmaF16BF16Op(
        Float16, Float32, (TILE, TILE, 16), warpgroup.OperandSource.SMEM, along_k, along_k
    )
    launch(hopper_kernel(a, b, c, cute.make_tiled_mma(operation)), c, stream)
