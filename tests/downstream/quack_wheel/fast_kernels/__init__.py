"""quack's kernels as PyTorch operators."""

import torch

from ._library import kernel


@torch.library.custom_op("fast_kernels::softmax", mutates_args=())
def softmax(x: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    kernel("softmax", dtype=x.dtype, n=x.shape[1])(x, out)
    return out


@torch.library.custom_op("fast_kernels::rmsnorm", mutates_args=())
def rmsnorm(x: torch.Tensor, weight: torch.Tensor, eps: float = 1e-6) -> torch.Tensor:
    out = torch.empty_like(x)
    kernel("rmsnorm", dtype=x.dtype, n=x.shape[1])(x, weight, None, None, out, None, None, None, eps)
    return out


softmax.register_fake(lambda x: torch.empty_like(x))
rmsnorm.register_fake(lambda x, weight, eps=1e-6: torch.empty_like(x))
