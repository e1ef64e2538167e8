"""Programs of SGLang."""

from functools import partial

import torch
from cutlass import BFloat16

from .program import zeros
from .uninstalled import UninstalledLibrary

library = UninstalledLibrary("sglang", "sglang", helpers=r"(cute|jit_warmup|math_utils).*(?<!__init__)\.py")
call = library.call
BF16, INT32, GPU = torch.bfloat16, torch.int32, torch.device("cuda", 0)

at = "kernels.kda_kernels"
call(
    "qwen3x_nvfp4_gemm_decode",
    120,
    f"{at}.qwen3x_nvfp4_gemm_sm120:_compile_decode_kernel",
    device_index=0,
    sf_m=4,
    sf_n=4,
    sf_k=4,
    direct_scheduler=True,
    m1_epilogue=True,
    cache_policy=True,
)
at = "kernels.ops.attention"
call(
    "inkling2_attn_res",
    100,
    f"{at}.inkling2_attn_res:_compile_attn_res",
    width=7168,
    queries=1,
    sources=1,
    dtype=BF16,
    normalize_values=True,
    has_addend=False,
)
at = "kernels.ops.attention.linear"
call("gdn", 100, f"{at}.gdn_blackwell:PrepMetaKernel.compile", BT=64)
at = "kernels.ops.attention.linear.gdn_blackwell"
call("gdn_h", 100, f"{at}.kernel_h:Sm100ChunkHKernel.compile", H=16, Hv=16, K_dim=128, V_dim=128)
call("gdn_kkt_inv_uw", 100, f"{at}.kernel_kkt_inv_uw:Sm100ChunkUWKernel.compile", H=16, Hv=16, K_dim=128, V_dim=128)
call("gdn_o", 100, f"{at}.kernel_o:Sm100ChunkOKernel.compile", H=16, Hv=16, K_dim=128, V_dim=128)
at = "kernels.ops.attention.linear.kda_blackwell"
call("kda_h", 100, f"{at}.kernel_h:Sm100KdaChunkHKernel.compile", H=16, Hv=16, K_dim=128, V_dim=128)
call("kda_kkt_inv_uw", 100, f"{at}.kernel_kkt_inv_uw:Sm100KdaChunkUWKernel.compile", H=16, Hv=16, K_dim=128, V_dim=128)
call("kda_o", 100, f"{at}.kernel_o:Sm100KdaChunkOKernel.compile", H=16, Hv=16, K_dim=128, V_dim=128)
at = "kernels.ops.gemm"
call("dsv3_fused_a_gemm", 100, f"{at}.cutedsl_dsv3_fused_a_gemm:_compiled_kernel", num_kt=4, gemm_m=4, tile_n=128)
call("inkling2_grouped_nvfp4", 100, f"{at}.inkling2_cute_grouped_nvfp4:_compile", experts=128, n=4096, k=4096)
call(
    "muse_spark_router_gemv", 100, f"{at}.muse_spark_router_gemv_cutedsl:_compile", tokens=8, hidden=4096, use_pdl=True
)
at = "kernels.ops.layernorm"
call(
    "inkling2_qk_l2_clip_fwd",
    100,
    f"{at}.inkling2_qk_l2_clip:compile_qk_l2_clip_fwd",
    x_dtype=BFloat16,
    output_dtype=BFloat16,
    N=4096,
)


def fused_gemm(module):
    """It compiles for a batch of 16, and passes shorter static tensors."""
    weights = zeros(2112, 7168).t()
    for batch in (16, 1, 8):
        module._dsv3_fused_a_gemm_run(zeros(batch, 7168), weights)


def delta_rule(function, gates, module):
    """One step of four sequences, with and without their offsets."""
    q, v, states = zeros(1, 4, 2, 128), zeros(1, 4, 4, 128), zeros(8, 4, 128, 128, dtype=torch.float32)
    decay = zeros(4, dtype=torch.float32), zeros(*gates)
    for offsets in (None, zeros(5, dtype=INT32), zeros(3, dtype=INT32)):
        inputs = q, q, v, zeros(4, *gates), zeros(4, 4)
        getattr(module, function)(*decay, *inputs, states, zeros(4, dtype=INT32), offsets)


def gated_convolution(module):
    states, weights = zeros(8, 256, 2), zeros(256, 3)
    for batch in (1, 4, 2):
        module.gated_causal_conv1d_decode(zeros(batch, 768), states, weights, None, zeros(batch, dtype=INT32))
    for tokens, batch in ((1, 1), (300, 2)):
        sequences = zeros(batch + 1, dtype=INT32), zeros(batch, dtype=INT32), zeros(batch, dtype=torch.bool)
        module.gated_causal_conv1d_prefill(zeros(tokens, 768), states, weights, None, *sequences)


at = "kernels.ops"
library.add_script("fused_gemm_batches", 120, f"{at}.gemm.cutedsl_dsv3_fused_a_gemm", fused_gemm)
script = partial(delta_rule, "cutedsl_fused_sigmoid_gating_delta_rule_update", (4,))
library.add_script("gdn_batches", 90, f"{at}.attention.cutedsl_gdn", script)
script = partial(delta_rule, "cutedsl_fused_sigmoid_gating_kda_update", (4, 128))
library.add_script("kda_batches", 90, f"{at}.attention.cutedsl_kda", script)
library.add_script("gated_conv_batches", 90, f"{at}.mamba.cutedsl_gated_conv", gated_convolution)
