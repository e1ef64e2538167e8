import numpy as np
from cutlass import Constexpr, Int32, Int64, Uint8, const_expr, cute
from cutlass.cute.runtime import from_dlpack, make_ptr

from harness import STOCK, run_python, script_for

ROW, WIDTH = 299_999, 8192
FAR = ROW * WIDTH + 8


def cases(at, row, eight, rows64, width, width64):
    """Each lies FAR elements in. Where one product stands alone, LLVM may widen it on stock too, so each has two."""
    rows = row + 1
    matrix, batch = at((rows, WIDTH), (WIDTH, 1)), at((rows, WIDTH, 2), (WIDTH, 1, 0))
    strided = at((rows, WIDTH, 2), (width, 1, 0))
    return {
        "slice": batch[row, eight, None],
        "slice_": cute.slice_(batch, (row, eight, None)),
        "static shape": at((ROW + 1, WIDTH, 2), (WIDTH, 1, 0))[row, eight, None],
        "run-time stride": strided[row, eight, None],
        "constant row": strided[ROW, eight, None],
        "beside a wide stride": at((2, rows, 9, 2), (width64, WIDTH, 1, 0))[row - ROW, row, eight, None],
        "sum of small products": at((160_000, 160_000, 9, 2), (WIDTH, WIDTH, 1, 0))[row // 2, rows // 2, eight, None],
        "nested mode": at(((WIDTH // 8, rows), 2), ((8, WIDTH), 0))[row * (WIDTH // 8) + 1, None],
        "divided": cute.zipped_divide(matrix, (1, 8))[None, (row, eight // 8)],
        "tile": cute.local_tile(matrix, (1, 8), (row, eight // 8)),
        "projected tile": cute.local_tile(matrix, (1, 5, 8), (row, None, eight // 8), proj=(1, None, 1)),
        "constant tile": cute.local_tile(strided[None, None, 0], (1, 8), (ROW, eight // 8)),
        "tile of a vector": cute.local_tile(at((rows64 * WIDTH,), (1,)), (8,), (row * (WIDTH // 8) + 1,)),
        "offset": cute.domain_offset((row, eight), matrix),
        "offset out of the shape": cute.domain_offset((row, eight), at((4, 16), (WIDTH, 1))),
        "known divisor": batch[cute.assume(rows, 4) - 1, cute.assume(eight, 8), None],
    }


def wrong_addresses():
    names = []

    def write(out, pointer, *numbers):
        def at(shape, stride):
            return cute.make_tensor(pointer, cute.make_layout(shape, stride=stride))

        for index, (name, tensor) in enumerate(cases(at, *numbers).items()):
            names.append(name)
            out[index] = tensor.iterator.toint() - pointer.toint()

    @cute.jit
    def f(out, pointer, row: Int32, eight: Int32, rows64: Int64, width: Int32, width64: Int64):
        write(out, pointer, row, eight, rows64, width, width64)

    out = np.zeros(32, np.int64)
    f(from_dlpack(out), make_ptr(Uint8, 1 << 40), ROW, 8, ROW + 1, WIDTH, WIDTH)
    return [name for name, offset in zip(names, out, strict=False) if offset != FAR]


def test_slices_tiles_and_offsets(fault):
    fault(scenario, cured=[], symptom=["slice", "tile", "offset"])


def scenario():
    """On stock, which of the others are wrong is up to LLVM."""
    wrong = wrong_addresses()
    plainest = [name for name in wrong if name in ("slice", "tile", "offset")]
    return plainest if len(plainest) == 3 else wrong


def elements():
    @cute.jit
    def f(out, pointer, rows: Constexpr, rows64: Int64, row: Int32, column: Int32):
        shape = (rows if const_expr(rows) else rows64, WIDTH)
        t = cute.make_tensor(pointer, cute.make_layout(shape, stride=(WIDTH, 1)))
        out[0] = t[row + 1, column]  # Without the sum, LLVM happens to widen the product on stock too.
        t[row + 1, column] = Uint8(7)

    # Only two pages are touched: the right one, and the one 4 GiB below it.
    memory = np.memmap("sparse", np.uint8, "w+", shape=2**32 + 1)
    found = []
    for rows in (ROW + 1, None):
        memory[0], memory[-1], out = 1, 2, np.zeros(1, np.uint8)
        f(from_dlpack(out), make_ptr(Uint8, memory.ctypes.data + 2**32 - FAR), rows, ROW + 1, ROW - 1, 8)
        found.append([int(out[0]), int(memory[0]), int(memory[-1])])
    return found


def test_elements_of_a_tensor_whose_type_is_large(fault):
    fault(elements, cured=[[2, 1, 7]] * 2, symptom=[[1, 7, 2]] * 2)


def types_and_code():
    import cutlass
    from cutlass import Float32, Int32, Int64, cute
    from cutlass.cute.runtime import make_fake_tensor

    @cute.kernel
    def views(t, u):
        row = cute.assume(cute.arch.block_idx()[0] * 4, divby=4)
        seen = [t[row, None], cute.local_tile(t, (1, 4), (row, 0)), cute.domain_offset((row, 0), t), u[6, None]]
        print([str(each.type) for each in seen], type(cute.crd2idx((row, 0), t.layout)), type(row))
        ones = cute.make_rmem_tensor((4,), Float32)
        ones.fill(1.0)
        cute.copy(cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), Float32, num_bits_per_copy=128), ones, seen[0])
        # The host checks that this extent fits, for which it takes the same tile at the origin.
        t[0, 0] = Float32(cute.local_tile(u, (1, 4), (row, None)).shape[2])

    @cute.kernel
    def narrow(t, u):
        i = Int32(cute.arch.thread_idx()[0])
        small = cute.make_tensor(t.iterator, cute.make_layout((64, 4), stride=(5, 1)))
        wide_stride = cute.make_tensor(t.iterator, cute.make_layout(t.shape, stride=(Int64(i), 1)))
        shared = cute.make_tensor(cute.arch.get_dyn_smem(Float32), t.layout)
        t[i, i] = small[i, None][i] + wide_stride[i, None][i] + shared[i, None][i]

    @cute.jit
    def launch(kernel: cutlass.Constexpr, t, u):
        kernel(t, u).launch(grid=(1, 1, 1), block=(1, 1, 1))

    t = make_fake_tensor(Float32, (cute.sym_int(), 4), (5, 1), assumed_align=16)
    u = make_fake_tensor(Float32, (8, cute.sym_int64()), (cute.sym_int(), 1), assumed_align=16)
    cute.compile(launch, views, t, u)
    print(cute.compile(launch, narrow, t, u, options="--keep-ptx").__ptx__)


def test_types_and_what_cannot_overflow_are_as_on_stock():
    ours, stock = (run_python(script_for(types_and_code), CUTE_DSL_ARCH="sm_90a", **side) for side in ({}, STOCK))
    assert "align<16>" in ours.stdout
    assert ours.stdout == stock.stdout
