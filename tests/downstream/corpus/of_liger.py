"""Programs of Liger."""

from functools import partial

import torch
from cutlass import BFloat16

from . import imaginary_gpu
from .program import zeros
from .uninstalled import UninstalledLibrary

library = UninstalledLibrary("liger", "liger_kernel", helpers=r"(?<!__init__)\.py")
older = UninstalledLibrary("liger_older", "liger_kernel", helpers=library.helpers)
call = library.call
BF16, INT32, GPU = torch.bfloat16, torch.int32, torch.device("cuda", 0)

at = "ops.backends._cutedsl._cute_lib"
call(
    "rmsnorm_fwd",
    100,
    f"{at}.rmsnorm_fwd:_compile_fwd",
    dtype=BFloat16,
    out_dtype=BFloat16,
    res_dtype=BFloat16,
    weight_dtype=BFloat16,
    bias_dtype=BFloat16,
    res_out_dtype=BFloat16,
    N=4096,
    has_rstd=True,
    has_mean=True,
    is_layernorm=True,
    per_head=True,
)
at = "ops.backends._cutedsl"
call("geglu_fwd", 100, f"{at}.geglu:_get_fwd_kernel", a_dtype=BF16, b_dtype=BF16, c_dtype=BF16, N=4096)
call(
    "geglu_bwd",
    100,
    f"{at}.geglu:_get_bwd_kernel",
    dc_dtype=BF16,
    a_dtype=BF16,
    b_dtype=BF16,
    da_dtype=BF16,
    db_dtype=BF16,
    N=4096,
)
call("kl_div_fwd", 100, f"{at}.kl_div:_get_fwd_kernel", y_dtype=BF16, t_dtype=BF16, N=4096, log_target=True, eps=1e-6)
call("kl_div_bwd", 100, f"{at}.kl_div:_get_bwd_kernel", t_dtype=BF16, grad_dtype=BF16, N=4096, log_target=True)
call(
    "layer_norm_bwd",
    100,
    f"{at}.layer_norm:_get_bwd_kernel",
    x_dtype=BF16,
    weight_dtype=BF16,
    dx_dtype=BF16,
    N=4096,
    has_bias=True,
)
call(
    "rms_norm_bwd",
    100,
    f"{at}.rms_norm:_get_bwd_kernel",
    x_dtype=BF16,
    weight_dtype=BF16,
    dx_dtype=BF16,
    N=4096,
    has_weight=True,
    casting_mode=0,
)
call("softmax_fwd", 100, f"{at}.softmax:_get_fwd_kernel", x_dtype=BF16, out_dtype=BF16, N=4096)
call("softmax_bwd", 100, f"{at}.softmax:_get_bwd_kernel", dy_dtype=BF16, y_dtype=BF16, dx_dtype=BF16, N=4096)
call("swiglu_fwd", 100, f"{at}.swiglu:_get_fwd_kernel", a_dtype=BF16, b_dtype=BF16, c_dtype=BF16, N=4096)
call(
    "swiglu_bwd",
    100,
    f"{at}.swiglu:_get_bwd_kernel",
    dc_dtype=BF16,
    a_dtype=BF16,
    b_dtype=BF16,
    da_dtype=BF16,
    db_dtype=BF16,
    N=4096,
)


def cross_entropy(module):
    for batch, vocabulary in ((1, 1024), (8, 4096)):
        logits, targets = zeros(batch, vocabulary).requires_grad_(), zeros(batch, dtype=torch.int64)
        *_, gradient = module.cross_entropy_forward(logits, targets, None, -100, 0.0, 0.0, "mean", None, False)
        module.cross_entropy_backward(gradient, torch.tensor(0.5))


def rms_norm(module):
    for batch, width in ((1, 1024), (8, 1024), (1, 77), (3, 99)):
        x, weights, rstd = zeros(batch, width), zeros(width), zeros(batch, dtype=torch.float32)
        module._launch_fwd(x, weights, x, rstd, 1e-6, 0.0, 0, True)
        if width % 2:
            module._launch_bwd_dx(x, x, weights, rstd, x, 0.0, 0, True)


def rope(head_dim, module):
    """Heads of 128 take the TMA kernel, and heads of 36 the plain one."""
    imaginary_gpu.name_the_gpu_as_each_tensors_device()
    module._TVM_FFI_PRESENT = False  # As where it is not installed. With it, no code of ours sees a call.
    for batch, length in ((2, 16), (1, 16), (3, 1), (2, 7)):
        q, k = (zeros(batch, length, heads, head_dim).transpose(1, 2) for heads in (8, 2))
        table = zeros(1, length, head_dim)
        module.rope_backward(*module.rope_forward(q, k, table, table))


at = "ops.cutedsl.ops"
library.add_script("cross_entropy_batches", 90, f"{at}.cross_entropy", cross_entropy)
library.add_script("rms_norm_batches", 90, f"{at}.rms_norm", rms_norm)
library.add_script("rope_batches", 90, f"{at}.rope", partial(rope, 36))
library.add_script("rope_tma_batches", 90, f"{at}.rope", partial(rope, 128))
# This one builds the descriptor of each tensor, and then clears the attributes that hold its source.
older.add_script("rope_tma_batches", 90, f"{at}.rope", partial(rope, 128))
