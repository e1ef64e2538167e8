"""Programs of FlashInfer. Many have 64-bit extents, or pack bits in unsigned values."""

import cutlass
import torch

from .program import Library

library = Library("flashinfer", "flashinfer")
call = library.call
BF16, FP8, GPU = torch.bfloat16, torch.float8_e4m3fn, torch.device("cuda", 0)

# Norms
at = "norm.kernels.rmsnorm:_get_compiled"
call("rmsnorm", 90, f"{at}_rmsnorm_kernel", "bfloat16", 4096, 0.0, False, 90)
call("rmsnorm_strided", 100, f"{at}_rmsnorm_kernel", "float16", 1024, 1.0, True, 100, contiguous=False)
call("qk_rmsnorm", 100, f"{at}_qk_rmsnorm_kernel", "bfloat16", 128, 0.0, False, 100)
call("rmsnorm_quant", 100, f"{at}_rmsnorm_quant_kernel", "bfloat16", "float8_e4m3fn", 4096, 0.0, False)
at = "norm.kernels.fused_add_rmsnorm:_get_compiled_fused_add_rmsnorm"
call("add_rmsnorm_strided", 90, f"{at}_kernel", "float16", 8192, 1.0, True, 90, contiguous=False)
call("add_rmsnorm", 100, f"{at}_kernel", "bfloat16", 4096, 0.0, False, 100)
call("add_rmsnorm_quant", 100, f"{at}_quant_kernel", "float16", "float8_e4m3fn", 1024, 0.0, True, contiguous=False)
at = "norm.kernels.layernorm:_get_compiled_layernorm"
call("layernorm", 90, f"{at}_kernel", "bfloat16", "float32", 1024, False)
call("layernorm_quant", 100, f"{at}_quant_kernel", "bfloat16", "float8_e4m3fn", 1024, False)
call("rmsnorm_serve", 90, "norm.kernels.rmsnorm_serve_sm90:_build", 4096, BF16, False)
call("residual_rmsnorm", 100, "norm.kernels.gated_residual_next_rmsnorm:_get_compiled", 1e-6, 1e-6, 0.0, True, 0.0)
call("rmsnorm_fp4", 100, "cute_dsl.rmsnorm_fp4quant:_get_compiled_kernel", 4096, 16, False, 100, "e4m3", True)
call("rmsnorm_mxfp4", 90, "cute_dsl.rmsnorm_fp4quant:_get_compiled_kernel", 1024, 32, True, 90, "ue8m0", False)

# Quantisation
at = "quantization.kernels.mxfp4_quantize:_get_compiled_kernel_mxfp4"
call("mxfp4", 100, at, True, 4096)
call("mxfp4_tiled", 100, f"{at}_tile128x4", False, 4096)
for kind in ("linear", "tile128x4", "swizzled"):
    at = f"quantization.kernels.mxfp8_quantize:_get_compiled_kernel_mxfp8_{kind}"
    call(f"mxfp8_{kind}", 100, at, "bf16", 4096)
for kind in ("nvfp4", "nvfp4_tile128x4", "nvfp4_per_token", "nvfp4_tma"):
    call(kind, 100, f"quantization.kernels.nvfp4_quantize:_get_compiled_kernel_{kind}", "bfloat16", 4096)
call("nvfp4_kv", 100, "quantization.kernels.nvfp4_kv_materialize:_get_compiled_kernel", 128)

# Top-k and sampling
at = "topk_varlen.topk_varlen:_compile"
call("topk_prepare", 100, f"{at}_gvr_lb_prepare", 256, 8192, 1)
call("topk_gvr", 100, f"{at}_gvr", cutlass.Float32, 1024, 1, 1, 512, True)
call("topk_balanced", 100, f"{at}_gvr_lb", cutlass.BFloat16, 512, 1, 1, 64, 512, 2, False)
call("topk_radix_float", 90, f"{at}_radix", cutlass.Float32, 512, 2, 1, 4096, False, 1, 4096, 132)
call("topk_radix", 100, f"{at}_radix", cutlass.BFloat16, 1024, 1, 1, 16384, True, 2, 8192, 132)
at = "experimental.attn_scores.kernels.selective_topk.prefill"
call("topk_blocks", 100, f"{at}.candidate_publication:_compile_block_selector", cutlass.Float32, 2048, True)
call("topk_sort", 100, f"{at}.deterministic:compile_output_sort", 512)
call("topk_sparse", 120, "msa_ops.sparse_topk_select:_get_compiled_topk", 16, False, False)
call("topk_sparse_small", 120, "msa_ops.sparse_topk_select:_get_compiled_topk", 16, True, True)
call("topk_union", 120, "msa_ops.sparse_prefill:_get_compiled_union", 16, 8)
call("random_words", 100, "batch_invariant.sampling.stream_kernel:get_stream_words_kernel")

# Mixtures of experts
at = "fused_moe.batch_invariant"
for step in ("histogram", "positions", "plan", "plan_multi"):
    call(f"moe_{step}", 100, f"{at}.permute:get_compiled_{step}")
call("moe_gather", 100, f"{at}.permute:get_compiled_gather", 8)
call("moe_combine", 100, f"{at}.combine:get_compiled_combine", 8)
call("moe_scatter_mx", 100, f"{at}.mx_permute:get_compiled_scatter_mx", 8)
call("moe_scatter_fp4", 100, f"{at}.permute_nvfp4:get_compiled_scatter_fp4", 8)
call("moe_scatter_scales", 100, f"{at}.permute_nvfp4:get_compiled_scatter_sf", 8)
call("moe_gather_scales", 100, f"{at}.blocks.fp8bs_small:get_compiled_gather_rows_scales", 8)
call("moe_plan_quant", 100, f"{at}.blocks.fp8bs_small:get_compiled_plan_quant", "f16", 4)
call("moe_quant", 100, f"{at}.blocks.fp8bs_small:get_compiled_fp8bs_quant", "bf16", 4)
for step in ("aux", "route", "perm", "gather", "gather_pad"):
    call(f"moe_fp8_{step}", 100, f"fused_moe.cute_dsl.blackwell.fp8_block_scale_moe_prefill:_compile_{step}")
at = "fused_moe.multi_head_latent_moe"
call("moe_latent_route", 100, f"{at}._route_cute:_compiled", 256, 64, 4, True, 0, 0)
call("moe_latent_combine", 100, f"{at}._combine_cute:_compiled", 256, 8, 0)
at = "moe_ep.backends.mega.kernel.sm90.fp8_mxfp4_bf16_pull_cutedsl"
call("moe_safe_quantize", 90, f"{at}.safe_quantize:_compiled_quantizer", 4096, 0)

# Attention
at = "attention.batch_invariant"
call("paged_blocks", 100, f"{at}.blocks.compile:get_compiled_attention", 128, 8, 16, 4)
call("paged_swaps", 100, f"{at}.swaps.compile:get_compiled_swaps", 128, 8, 16, 16)
call("paged_fixup", 100, f"{at}.fixup:get_fixup", 128, 8)
at = "cute_dsl.attention.fmha.sm120.compile:_compile_sm120_fmha_fp8"
call("paged_fp8", 120, f"{at}_paged_kernel", FP8, BF16, 8, 2, 128, True, 64, 64, 64, GPU)
call("ragged_fp8", 120, f"{at}_ragged_kernel", FP8, BF16, 8, 2, 128, False, 64, 64, GPU)
at = "cute_dsl.attention.wrappers"
call("paged_mla_fp8", 100, f"{at}.batch_mla:_compile_mla_kernel", FP8, BF16, 64, 512, 64, False, True, False)
call("paged_mla", 100, f"{at}.batch_mla:_compile_mla_kernel", BF16, BF16, 64, 512, 64, True, True, False)
at = "attention.prims_ts.variants.block_sparse.kernel.inspect"
shape = {"batch_size": 2, "num_pattern_heads": 4, "seq_len_q": 1024, "q_block_size": 64, "kv_block_size": 64}
call("sparse_inspection", 100, f"{at}:compile_block_sparse_inspection", device_index=0, seq_len_kv=1024, **shape)
pages = {"minimum_seq_len_kv": 64, "max_seq_len_kv": 4096, "page_size": 64}
call("paged_inspection", 100, f"{at}:compile_paged_block_sparse_metadata_inspection", device_index=0, **pages, **shape)
call("sparse_combine", 120, "msa_ops.sparse_decode:_get_compiled_combine", torch.float32, BF16, 16, 128, True, False)
call("score_schedule", 100, "attn_scores.kernels.schedule_kernel:_compile_schedule_kernel", 32, 256, 132, "sm_100a")

# Recurrences
for step in ("step", "span", "begin"):
    call(f"kda_{step}", 100, f"batch_invariant.kda.step_kernel:_compile_{step}", "sm_100a")
call("kda_settle", 100, "batch_invariant.kda.settle_kernel:_compile_settle", "sm_100a")
call("kda_decode", 100, "kda_kernels.fused_kda_decode:_get_compiled_kernel", torch.float32, -5.0, 1e-6)
call("conv_chunks", 100, "cute_dsl.causal_conv1d:get_chunk_map_kernel", "sm_100a", 0)

call("l2norm", 100, "gdn_kernels.qk_l2norm:_compiled", BF16, 128, (0, "sm_100a"))

# GEMMs
call("gemm_fixup", 100, "gemm.batch_invariant.fixup:get_fixup", 8)
at = "gemm.gemm_bf16_fp4_cute_dsl:_get_cute_dsl_bf16_fp4"
call("gemm_fp4", 120, f"{at}_gemm", (16, 64, 64), BF16, BF16)
call("gemv_fp4", 120, f"{at}_gemv", 2, BF16, BF16)
call("gather_fp4", 120, "gemm.gemm_bf16_fp4_gather:_get_kernel", 4096, torch.int64, BF16, 2, 2, 4, False)
