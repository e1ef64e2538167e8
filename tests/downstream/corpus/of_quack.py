"""Programs of quack. Its tensors have 64-bit strides."""

from functools import partial

import torch
from cutlass import BFloat16, Float16, Float32, Int32, Int64

from .program import Library, zeros

library = Library("quack", "quack")
call = library.call

call("softmax", 90, "softmax:Softmax.compile", BFloat16, BFloat16, 4096)
call("softmax_cluster", 100, "softmax:Softmax.compile", Float32, Float32, 131072)
call("softmax_backward", 90, "softmax:SoftmaxBackward.compile", Float16, Float16, Float16, 1000)
entropy = "cross_entropy:CrossEntropy"
call("cross_entropy", 90, f"{entropy}.compile", BFloat16, Int64, None, 32768, True, True, None, None)
call("cross_entropy_weighted", 100, f"{entropy}.compile", Float32, Int32, None, 1000, True, False, Float32, None)
call("cross_entropy_backward", 90, f"{entropy}Backward.compile", BFloat16, Int64, 32768, None)
norm = "rmsnorm:_compile_rmsnorm_fwd"
call("rmsnorm", 90, norm, BFloat16, BFloat16, BFloat16, Float32, None, Float32, 4096, True, False, False, False)
call("layernorm", 100, norm, Float16, Float16, None, Float32, Float32, None, 768, True, True, True, False)
call("rmsnorm_per_head", 90, norm, BFloat16, BFloat16, None, BFloat16, None, None, 128, False, False, False, True)
norm = "rmsnorm:_compile_rmsnorm_bwd"
call("rmsnorm_backward", 90, norm, 4096, BFloat16, BFloat16, BFloat16, Float32, False, None, None, True)
call("rms_final_reduce", 90, "rms_final_reduce:_compile_rms_final_reduce", Float32, 32)
call("rotary", 90, "rotary:RotaryKernel.compile", BFloat16, Float32, None, None, 128, False, False)
call("rotary_varlen", 100, "rotary:RotaryKernel.compile", Float16, Float16, Int32, Int32, 64, True, True)
call("topk", 90, "topk:TopK.compile", Float32, 64, 4, False)
call("topk_softmax", 100, "topk:TopK.compile", BFloat16, 256, 8, True)
call("topk_backward", 90, "topk:TopKBackward.compile", BFloat16, BFloat16, BFloat16, 256, 8, True)
call("hadamard_padded", 100, "transform.hadamard:HadamardTransform.compile", Float32, 96)
call("softmax_short", 120, "softmax:Softmax.compile", Float16, Float32, 40)
call("rmsnorm_backward_residual", 100, norm, 768, Float16, Float16, Float16, Float32, True, Float32, Float32, True)
call("hadamard", 90, "transform.hadamard:HadamardTransform.compile", BFloat16, 1024)


def gemm(a=(1, 512, 256), b=(1, 512, 256), d=(1, 512, 512), c=None, cluster=1, **options):
    library.find("gemm:gemm")(zeros(*a), zeros(*b), zeros(*d), c, None, 128, 128, cluster, 1, **options)


def gemm_with_epilogue():
    gemm(c=zeros(1, 512, 512), cluster=2, alpha=0.5, beta=2.0, rowvec_bias=zeros(1, 512))


def gemm_of_experts():
    rows = {"cu_seqlens_m": zeros(5, dtype=torch.int32), "A_idx": zeros(512, dtype=torch.int32)}
    gemm((512, 256), (4, 512, 256), (512, 512), **rows)


def gemm_rounding_stochastically():
    gemm(rounding_mode=library.find("gemm:RoundingMode").RS, sr_seed=1)


for sm in (90, 100):
    library.add("gemm_epilogue", sm, gemm_with_epilogue)
    library.add("gemm_experts", sm, gemm_of_experts)
library.add("gemm", 120, gemm)
library.add("gemm_pingpong", 90, partial(gemm, pingpong=True))
library.add("gemm_split_k", 100, partial(gemm, split_k=2))
library.add("gemm_stochastic", 100, gemm_rounding_stochastically)
library.add("gemm_dynamic", 100, partial(gemm, is_dynamic_persistent=True))
library.add("gemm_accumulating", 90, partial(gemm, add_to_output=True, persistent=False))
library.add("gemm_experts", 120, gemm_of_experts)
