"""Real kernels on more than 2**31 elements, on a GPU with 20 GB to spare."""

import pytest

from harness import STOCK, fresh

pytestmark = [pytest.mark.full, pytest.mark.gpu]


def wrong_rows():
    """For each of two RMS norms of FlashInfer's. Its public functions keep large inputs away from these."""
    import torch
    from flashinfer.norm.kernels.rmsnorm import _get_compiled_rmsnorm_kernel
    from flashinfer.norm.kernels.rmsnorm_serve_sm90 import _build

    rows, hidden, eps = 540_000, 4096, 1e-6

    def matrix():
        """An address that wraps lands in the padding before it."""
        return torch.zeros(2**31 + rows * hidden, dtype=torch.bfloat16, device="cuda")[2**31 :].view(rows, hidden)

    torch.manual_seed(0)
    x, out, weight = matrix(), matrix(), torch.rand(hidden, dtype=torch.bfloat16, device="cuda") + 0.5
    parts = list(zip(x.split(20_000), out.split(20_000), strict=True))
    for given, _ in parts:
        given.normal_()

    def count(kernel, *sizes):
        out.zero_()
        kernel(x, weight, out, *sizes, eps)
        wrong = 0
        for given, got in parts:
            expected = torch.nn.functional.rms_norm(given.float(), (hidden,), weight.float(), eps)
            wrong += int((~torch.isclose(got.float(), expected, rtol=0.02, atol=0.01)).any(1).sum())
        return wrong

    general = _get_compiled_rmsnorm_kernel("bfloat16", hidden, 0.0, False, 90)
    return [count(general, rows), count(_build(hidden, torch.bfloat16, False))]


def test_rms_norms_give_pytorchs_numbers():
    pytest.importorskip("flashinfer")
    assert fresh(wrong_rows, cold=True).value == [0, 0]


def last_row_written():
    """LLVM widens a lone product by itself, which saves the kernels above on some releases. It cannot after a sum."""
    import torch
    from cutlass import Int32, cute
    from cutlass.cute.runtime import from_dlpack

    @cute.kernel
    def kernel(t: cute.Tensor, row: Int32):
        t[row + 1, None][cute.arch.thread_idx()[0]] = t.element_type(1)

    @cute.jit
    def launch(t: cute.Tensor, row: Int32):
        kernel(t, row).launch(grid=(1, 1, 1), block=(32, 1, 1))

    rows, width = 540_000, 4096
    matrix = torch.zeros(2**31 + rows * width, dtype=torch.int8, device="cuda")[2**31 :].view(rows, width)
    launch(from_dlpack(matrix), rows - 2)
    return int(matrix[-1].sum())


def test_a_row_that_stock_misses():
    assert (fresh(last_row_written, cold=True).value, fresh(last_row_written, cold=True, **STOCK).value) == (32, 0)
