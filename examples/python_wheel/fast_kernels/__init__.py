"""Kernels for PyTorch tensors. They were compiled with the wheel, so neither the import nor a call compiles."""

import torch

from ._library import kernel


@torch.library.custom_op("fast_kernels::axpy_", mutates_args={"y"})
def _axpy(a: float, x: torch.Tensor, y: torch.Tensor) -> None:
    if x.numel() or y.numel():
        kernel("axpy", dtype=y.dtype)(a, x.view(-1), y.view(-1))


def axpy_(a, x, y):
    """Add a * x to y, and return y. Both are contiguous CUDA tensors of one size and dtype."""
    _axpy(a, x, y)  # An operator may not return its own argument.
    return y
