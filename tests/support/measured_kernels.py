"""Kernels that use each kind of resource, for scenarios."""

from cutlass import Float32, Int32, cute, range_constexpr, utils

ONE_BLOCK = {"grid": (1, 1, 1), "block": (32, 1, 1)}


@cute.kernel
def small(x: cute.Tensor):
    x[0] = x[1] * 2


@cute.jit
def _rotate(x, tile):
    thread = cute.arch.thread_idx()[0]
    tile[thread] = x[thread]
    cute.arch.barrier()
    x[thread] = tile[thread + 1]


@cute.kernel
def static(x: cute.Tensor):
    _rotate(x, cute.make_tensor(cute.arch.alloc_smem(Float32, 256), cute.make_layout(256)))


@cute.kernel
def allocated(x: cute.Tensor):
    _rotate(x, utils.SmemAllocator().allocate_tensor(Float32, cute.make_layout(512)))


@cute.kernel
def spills(x: cute.Tensor, rounds: Int32):
    held, thread = cute.make_rmem_tensor(96, Float32), cute.arch.thread_idx()[0]
    for i in range_constexpr(96):
        held[i] = x[i + thread]
    for j in range(rounds):
        for i in range_constexpr(96):
            held[i] = held[i] * held[(i + 7) % 96] + x[j]
    for i in range_constexpr(96):
        x[i + thread] = held[i]


@cute.jit
def launch(x: cute.Tensor, n: Int32):
    static(x).launch(**ONE_BLOCK, smem=512)
    if n > 0:
        small(x).launch(**ONE_BLOCK, smem=n)
    allocated(x).launch(**ONE_BLOCK)
    spills(x, n).launch(grid=(1, 1, 1), block=(1024, 1, 1))


def build(options="", arch="sm_90a"):
    vector = cute.runtime.make_fake_compact_tensor(Float32, (2048,))
    return cute.compile(launch, vector, 1, options=f"--gpu-arch {arch} {options}")
