"""Programs of vLLM. Most are written for one model."""

import torch
from cutlass import Float32

from .uninstalled import UninstalledLibrary

library = UninstalledLibrary("vllm", "vllm", helpers=r"(cute|jit_warmup|math_utils).*(?<!__init__)\.py")
call = library.call
BF16, INT32, GPU = torch.bfloat16, torch.int32, torch.device("cuda", 0)

at = "model_executor.kernels.attention.dsa"
call(
    "dcp_topk_pingpong",
    100,
    f"{at}.dcp_topk_pingpong_cutedsl:StableTopKFromPingPongCandidatesKernel.compile",
    topk=8,
    num_candidates=8192,
    max_rows=8,
    use_pdl=True,
)
at = "model_executor.layers.fused_moe.router"
call("bf16x3_router_gemm", 100, f"{at}.bf16x3_router_gemm_sm100:Sm100BF16x3RouterGemm.compile", K=4096)
at = "model_executor.layers.mamba.ops"
call("gdn_chunk", 100, f"{at}.gdn_chunk_cutedsl:PrepMetaKernel.compile", BT=64)
at = "model_executor.layers.mamba.ops.gdn_chunk_cutedsl"
call(
    "gdn_chunk_kkt_inv_uw", 100, f"{at}.kernel_kkt_inv_uw:Sm100ChunkUWKernel.compile", H=16, Hv=16, K_dim=128, V_dim=128
)
call("gdn_chunk_o", 100, f"{at}.kernel_o:Sm100ChunkOKernel.compile", H=16, Hv=16, K_dim=128, V_dim=128)
at = "models.deepseek_v41.nvidia.ops"
call("deepseek_mhc_boundary", 100, f"{at}.mhc_boundary:_compile", hidden=4096, sinkhorn_iters=20, tile=4)
at = "models.deepseek_v41.nvidia.specialized_decode.ampere"
call(
    "deepseek_all_gather",
    100,
    f"{at}.all_gather:_kernel",
    device_index=0,
    fragments=4,
    world=4,
    capacity=64,
    side_by_side=True,
)
call(
    "deepseek_mhc_post_collapse",
    100,
    f"{at}.mhc:_post_collapse_kernel",
    device_index=0,
    hidden=4096,
    has_post=True,
    write_aux=True,
)
call(
    "deepseek_mhc_coefficients",
    100,
    f"{at}.mhc:_coefficients_kernel",
    device_index=0,
    hidden=4096,
    streams=4,
    has_post=True,
)
call("deepseek_mhc_projection", 100, f"{at}.mhc_projection:_kernel", device_index=0, width=4096)
call("deepseek_quantize_query", 100, f"{at}.quantize:_query_kernel", device_index=0, weights_dtype=torch.float32)
call("deepseek_quantize_key", 100, f"{at}.quantize:_key_kernel", device_index=0, slot_dtype=INT32)
call("deepseek_quantize_record", 100, f"{at}.quantize:_record_kernel", device_index=0, slot_dtype=INT32)
call("deepseek_sparse_mla_merge", 100, f"{at}.sparse_mla:_merge_kernel", device_index=0, inverse_rope=True)
at = "models.deepseek_v41.nvidia.specialized_decode.attention"
call(
    "deepseek_decode_topk",
    100,
    f"{at}.decode_topk_cute:_kernel",
    device_index=0,
    k=2048,
    cluster=8,
    vector_count=8,
    block_mode=False,
)
call("deepseek_sparse_mla", 100, f"{at}.sparse_mla_cute:_kernel", device_index=0, chunks=4, has_sinks=True)
at = "models.deepseek_v41.nvidia.specialized_decode.moe"
call("deepseek_routed_expert_gemm_route", 100, f"{at}.routed_expert_gemm:_route_kernel", device_index=0, built=4)
call(
    "deepseek_routed_expert_gemm_front",
    100,
    f"{at}.routed_expert_gemm:_front_kernel",
    device_index=0,
    image=False,
    built=8,
)
call("deepseek_routed_expert_gemm_gemm1", 100, f"{at}.routed_expert_gemm:_gemm1_kernel", device_index=0)
call("deepseek_routed_expert_gemm_gemm2", 100, f"{at}.routed_expert_gemm:_gemm2_kernel", device_index=0)
call("deepseek_routed_expert_gemm_finalize", 100, f"{at}.routed_expert_gemm:_finalize_kernel", device_index=0)
at = "models.deepseek_v41.nvidia.specialized_decode.sampling"
call(
    "deepseek_sharded_markov",
    100,
    f"{at}.sharded_markov:_kernel",
    device_index=0,
    steps=4,
    base_dtype=BF16,
    cache_dtype=BF16,
)
at = "models.ergo.nvidia.specialized_decode.drafter"
call("ergo_comm_markov_select", 100, f"{at}.comm:compile_markov_select", tp=4, nb=4, cap=64, k=4096, device=GPU)
call("ergo_comm_ar_norm", 100, f"{at}.comm:compile_ar_norm", tp=4, residual=True, cap=64, hidden=4096, device=GPU)
at = "models.ergo.nvidia.specialized_decode"
call("ergo_routing_router", 100, f"{at}.routing:compiled_router", rows=8)
call("ergo_routing", 100, f"{at}.routing:compiled_routing")
at = "models.flint.ops"
call(
    "flint_decode_attention",
    90,
    f"{at}.decode_attention:_compile",
    num_kv_heads=2,
    num_splits=4,
    num_warps=4,
    num_stages=4,
    sliding=4,
    min_pages=4,
    cluster=4,
)
call("flint_qkv_fused_norm", 90, f"{at}.qkv_fused:_compile_norm", has_residual=True)
call("flint_qkv_fused", 90, f"{at}.qkv_fused:_compile_qkv", bf16w=True, rope=True, num_q_heads=16, num_kv_heads=2)
at = "models.kimi_k3.nvidia.ops.cute_dsl.latent_moe_tail"
call(
    "kimi_latent_moe_tail_lamport_copy",
    100,
    f"{at}.lamport_copy:compile_kernel",
    hidden_dim=4096,
    max_m=64,
    ctas=128,
    threads=256,
    device_index=0,
)
at = "models.kimi_k3.nvidia.specialized_decode.cutedsl.attn_res"
call(
    "kimi_attn_res_prepared_consumer",
    100,
    f"{at}.prepared:compile_consumer",
    nb=4,
    delta=True,
    write=True,
    final=True,
    slots=2,
    cap=64,
    arch="sm_100a",
)
at = "models.kimi_k3.nvidia.specialized_decode.cutedsl.common"
call("kimi_prefetch", 100, f"{at}.prefetch:compile_kernel", count=4, grid=128, carveout=4, device_index=0)
at = "models.kimi_k3.nvidia.specialized_decode.cutedsl.kda"
call(
    "kimi_kda_commit",
    100,
    f"{at}.commit:_compiled",
    heads=16,
    window=4,
    arch="sm_100a",
    param_dtype=Float32,
    align=True,
)
at = "models.kimi_k3.nvidia.specialized_decode.cutedsl.moe"
call("kimi_moe_dense_activation", 100, f"{at}.dense:_compile_activation", hidden=4096, padded=4, arch="sm_100a")
call("kimi_moe_front_publish", 100, f"{at}.front:compile_publish", n=4096, split=4, valid=4, batch=8, device=GPU, ks=4)
call("kimi_moe_shared", 100, f"{at}.shared:compile_shared", tp=4, batch=8, device=GPU)
call("kimi_moe_shared_down", 100, f"{at}.shared:compile_down", tp=4, batch=8, device=GPU, sms=148)
call("kimi_moe_tail_runtime_push", 100, f"{at}.tail_runtime:compile_push", batch=8, device=GPU)
call("kimi_moe_wide_publish", 100, f"{at}.wide:compile_publish", batch=8, n=4096, valid=4, shard=4, device=GPU)
call(
    "kimi_moe_wide_sharded_route",
    100,
    f"{at}.wide:compile_sharded_route",
    batch=8,
    renorm=True,
    tp=4,
    device=GPU,
    rows=8,
)
call("kimi_moe_wide_route", 100, f"{at}.wide:compile_wide_route", batch=8, renorm=True, tp=4, device=GPU)
call("kimi_moe_wide_finalize", 100, f"{at}.wide:compile_finalize", batch=8, device=GPU)
at = "models.kimi_k3.nvidia.specialized_decode.drafter"
call("kimi_drafter_comm_ar_norm", 100, f"{at}.comm:compile_ar_norm", tp=4, residual=True, cap=64, device=GPU)
call(
    "kimi_drafter_comm_gather",
    100,
    f"{at}.comm:compile_gather",
    tp=4,
    words=4,
    cap=64,
    sentinel=True,
    copy=True,
    clean=True,
    device=GPU,
)
at = "models.minimax_m3.nvidia.ops"
call("minimax_dense_gemm1_mxfp8", 100, f"{at}.dense_gemm1_mxfp8:Sm100DenseGemm1Mxfp8.compile", GROUP_M=128)
at = "models.minimax_m3.nvidia.specialized_decode.kernels"
call("minimax_sparse_decode", 100, f"{at}.sparse_decode:_compile", cl=1, hq=8, pre=False, minb=1, pdl=False)
at = "models.muse_spark.nvidia.specialized_decode.cutedsl.attention"
call(
    "muse_attention_attn2",
    100,
    f"{at}.attn2:compile_attn2",
    split=False,
    enable_pdl=False,
    kv_heads=4,
    num_splits=1,
    window=128,
)
at = "models.muse_spark.nvidia.specialized_decode.cutedsl.draft"
call("muse_draft_context_kv_store", 100, f"{at}.context:compile_context_kv_store", heads=16, rope=True, enable_pdl=True)
call("muse_draft_markov_cache_fill", 100, f"{at}.markov:compile_cache_fill", vectorized=True)
at = "models.muse_spark.nvidia.specialized_decode.cutedsl.moe"
call("muse_moe_routing", 100, f"{at}.routing:compile_routing", metadata=True, renormalize=True)
call("muse_moe_tail_reduce", 100, f"{at}.tail:compile_reduce", tp=4, capacity=64, enable_pdl=True)
at = "models.zaya.nvidia"
call("zaya_cca_tf", 90, f"{at}.cutedsl_cca:compile_zaya_cca_tf")
call("zaya_cca", 90, f"{at}.cutedsl_cca:compile_zaya_cca")
call("zaya_fa4_combine_trtllm_canvas_sf", 90, f"{at}.cutedsl_fa4_combine:_get_trtllm_canvas_sf_fn", block_size=64)
call("zaya_fa4_combine_trtllm_canvas_tf", 90, f"{at}.cutedsl_fa4_combine:_get_trtllm_canvas_tf_fn", block_size=64)
call("zaya_moe_routing_meta_warp", 90, f"{at}.cutedsl_moe_routing:compile_moe_meta_warp")
call("zaya_moe_routing_meta_block", 90, f"{at}.cutedsl_moe_routing:compile_moe_meta_block")
call("zaya_moe_routing_meta_cluster", 90, f"{at}.cutedsl_moe_routing:compile_moe_meta_cluster")
call("zaya_norm_scaled_residual_rms", 90, f"{at}.cutedsl_norm:compile_scaled_residual_rms_norm")
call("zaya_short_joint_attn", 90, f"{at}.cutedsl_short_joint_attn:compile_cutedsl_short_joint_attn")
call(
    "zaya_single_forward_prep_stage_propose_inputs",
    90,
    f"{at}.cutedsl_single_forward_prep:_compile_stage_propose_inputs",
)
call(
    "zaya_single_forward_prep_sf_draft",
    90,
    f"{at}.cutedsl_single_forward_prep:_compile_sf_prep_draft",
    has_inv_scale=True,
)
call(
    "zaya_single_forward_prep_tf",
    90,
    f"{at}.cutedsl_single_forward_prep:_compile_tf_prep",
    has_inv_scale=True,
    out_steps=4,
)
call("zaya_single_forward_prep_tf_verify", 90, f"{at}.cutedsl_single_forward_prep:_compile_tf_verify_prep")
call(
    "zaya_single_forward_prep_sf_prefetched_logits",
    90,
    f"{at}.cutedsl_single_forward_prep:_compile_sf_prep_prefetched_logits",
    has_inv_scale=True,
)

at = "models.kimi_k3.nvidia.ops.cute_dsl.kda_skinny_gemm"
library.add_script("kimi_skinny_gemm_n", 100, at, lambda module: module.KdaSkinnyGemm()._compile_n(num_rows=8))
library.add_script("kimi_skinny_gemm_k", 100, at, lambda module: module.KdaSkinnyGemm()._compile_k(num_rows=8))
