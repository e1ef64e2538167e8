"""Programs of cuDNN frontend. Many keep their registers in a `cutlass.Array`."""

import cutlass
import torch

from .program import Library

library = Library("cudnn", "cudnn")
call = library.call
BF16, INT32, SM100 = torch.bfloat16, torch.int32, (10, 0)

# A gated attention block
at = "gated_attention_block.kernels"
rows, heads = {"h": 8, "d": 128}, {"h_q": 8, "h_kv": 2, "d": 128, "rope_dim": 64, "eps": 1e-6}
call("cache_write", 100, f"{at}.cache_write:compile_cache_write", dtype=BF16, page_size=16, **rows)
call("gate", 100, f"{at}.elementwise:compile_elementwise_gate", dtype=BF16, has_gate=True, **rows)
path = f"{at}.sigmoid_gate_bwd:compile_sigmoid_gate_bwd"
call("gate_backward", 100, path, dtype=BF16, has_og=True, has_seq_lens=True, **rows)
for name in ("qk_norm_rope", "qk_norm_rope_tma"):
    call(
        name,
        100,
        f"{at}.{name}:compile_{name}",
        dtype=BF16,
        want_rstd=True,
        **heads | {"d": 256, "h_q": 32, "h_kv": 16},
    )
path = f"{at}.qk_norm_rope_bwd:compile_qk_norm_rope_bwd"
call("qk_norm_rope_backward", 100, path, dtype=BF16, apply_norm=True, want_dw=True, has_seq_lens=True, **heads)
call("canonical_list", 100, f"{at}.qsa_canonical_list:compile_qsa_canonical_list")
for name in ("compress", "compress_step"):
    call(name, 100, f"{at}.qsa_compress:compile_qsa_{name}", dtype=BF16, d=128, rope_dim=64)
call("gather_keys", 100, f"{at}.qsa_kbar_gather:compile_qsa_kbar_gather", dtype=BF16)
call("paged_prepare", 100, f"{at}.qsa_prepare:compile_qsa_prepare", dtype=BF16, page_size=16, **heads)
call("paged_scores", 100, f"{at}.qsa_score_paged:compile_qsa_score_paged", h_i=4, s_q=1, page_size=64)

# Quantisation
for name in ("quantize", "amax", "amax_partials"):
    call(name, 100, f"{at}.quantize:compile_{name}", dtype_in=BF16, **rows)
call("init_scalars", 100, f"{at}.quantize:compile_init_scalars", n_slots=4)
for name in ("nvfp4", "mxfp4"):
    call(name, 100, f"{at}.quantize_fp4:compile_quantize_fp4", dtype_in=BF16, fmt=name, **rows)
for axis in ("row", "col"):
    call(f"mxfp8_{axis}", 100, f"{at}.quantize_mxfp8:compile_quantize_mxfp8", dtype_in=BF16, axis=axis, **rows)
call("mxfp8_dual", 100, f"{at}.quantize_mxfp8:compile_quantize_mxfp8_dual", dtype_in=BF16, **rows)
for name in ("quantize", "dequantize"):
    call(f"block_{name}", 100, f"ops._nvfp4_block_scale_kernels:compile_nvfp4_block_scale_{name}", k=4096)

# Sparse attention and its top-k
at = "deepseek_sparse_attention"
call(
    "pooled_cache",
    100,
    f"{at}.pooled.cache:_compile_cache_update",
    0,
    SM100,
    4,
    64,
    "fp8",
    "decode",
    (INT32,) * 4,
    "fp32",
)
call("pooled_indices", 100, f"{at}.pooled.indices:_compile_indices", 0, SM100, 4, INT32, torch.int64, True)
call("topk", 100, f"{at}.indexer_top_k.indexer_top_k_decode_varlen:compile_topk_kernel", BF16, 16, 8192, 512, 1)
call("score_gradient", 100, f"{at}.indexer_backward.indexer_backward_sm100:_compile_score_grad", 512, True)
call("score_gradient", 90, f"{at}.indexer_backward.indexer_backward_sm90:_compile_score_grad", 512)
call("pack_scales", 100, f"{at}.utils.sm100.mxfp8_scale_pack:_compile_qk_bshd", 64, 0)
call("qsa_indexed", 100, "QSA.indexed._metadata:compile_metadata", 100, 512)
call(
    "topk_float",
    90,
    f"{at}.indexer_top_k.indexer_top_k_decode_varlen:compile_topk_kernel",
    torch.float32,
    4,
    65536,
    2048,
    2,
)
call(
    "pooled_cache_prefill",
    100,
    f"{at}.pooled.cache:_compile_cache_update",
    0,
    SM100,
    4,
    64,
    "fp8",
    "prefill",
    (torch.int64,) * 4,
    "fp32",
)
call("qsa_metadata", 100, "QSA._metadata:compile_kernel", 100)
call("qsa_dense", 100, "QSA.kernels.fprop_dense:compile_kernel", 24, 2, 100)
path = "block_sparse_attention.csrc.bwd.bsa_bwd_prepost:_compile_bwd_preprocess"
call("sparse_backward_prepare", 100, path, cutlass.BFloat16, 128, 128, 128, False, False, False, True, False)

# The rest
call("split_combine", 100, "sdpa.fwd.kernels.sm100.split_combine:compile_ptr")
call("round", 100, "conv.cutedsl.conv3d_postops._compile:compile_round", 0)
call("rope", 100, "rope.api:_compile", 0, SM100)
call("rope_tail", 100, "rope.tail:_compile", 32, 512, 0, SM100)
call("engram", 100, "engram.api:_compile_forward", 2048, 1e-6, 0, SM100)
call("rope_tail_narrow", 100, "rope.tail:_compile", 32, 128, 0, SM100)
call("pack_causal", 100, "conv.cutedsl.conv3d_postops._compile:compile_causal_pack", 0, BF16, False)
call("packed_lse", 100, "sdpa.fwd.kernels.packed_lse:compile_packed_lse", "torch.int64", 0, "sm_100a")
