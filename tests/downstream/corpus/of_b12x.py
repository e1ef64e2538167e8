"""Programs of b12x. They pass through its own cache of compiled functions."""

import torch

from . import imaginary_gpu
from .program import zeros
from .uninstalled import UninstalledLibrary

library = UninstalledLibrary("b12x", "b12x", helpers=r"\.py")
call = library.call
BF16, INT32, GPU = torch.bfloat16, torch.int32, torch.device("cuda", 0)

at = "_lib.quant"
call(
    "mxfp8_rows_quant",
    120,
    f"{at}.mxfp8_rows:_get_compiled_mxfp8_rows_quant",
    k=4096,
    source_dtype=BF16,
    subgroup_width=8,
    threads=256,
    value_order="linear",
)
call(
    "x4t_scales_base",
    120,
    f"{at}.x4t_scales:_compiled_x4t_base",
    rows=8,
    columns=4096,
    packed_w4a16=True,
    row_rotation=4,
    clamp_e8m0_bf16=True,
    threads=256,
)
call(
    "x4t_scales_scatter",
    120,
    f"{at}.x4t_scales:_compiled_x4t_scatter",
    rows=8,
    columns=4096,
    packed_w4a16=True,
    row_rotation=4,
    clamp_e8m0_bf16=True,
    threads=256,
)
call(
    "x4t_scales_tp12_w4a16",
    120,
    f"{at}.x4t_scales:_compiled_x4t_tp12_w4a16",
    w13_row_rotation=4,
    use_expert_map=True,
    expert_ids_unique=True,
)
at = "attention.qsa"
call("stable_select_selection", 120, f"{at}._stable_select_cute:compile_stable_selection", budget=2048, device=GPU)
at = "comm.pcie"
call(
    "dcp_a2a_lse_reduce_scatter",
    120,
    f"{at}._dcp_a2a_cute:_get_compiled_lse_reduce_scatter",
    world_size=4,
    rank=0,
    dtype_name="bf16",
    threads=256,
    device_slot_selection=True,
)
call(
    "dcp_a2a_all_gather_heads",
    120,
    f"{at}._dcp_a2a_cute:_get_compiled_all_gather_heads",
    world_size=4,
    rank=0,
    threads=256,
    device_slot_selection=True,
)
call(
    "dcp_a2a_all_gather_pair",
    120,
    f"{at}._dcp_a2a_cute:_get_compiled_all_gather_pair",
    world_size=4,
    rank=0,
    threads=256,
    device_slot_selection=True,
)
call("dcp_a2a_kimi_topk16", 120, f"{at}._dcp_a2a_cute:_get_compiled_kimi_topk16")
call("dcp_topk_stage", 120, f"{at}._dcp_topk_cute:_get_compiled_topk_stage", world_size=4, rank=0, topk=8, threads=256)
call(
    "pcie_oneshot",
    120,
    f"{at}._oneshot_cute:get_oneshot_launcher",
    dtype_name="bfloat16",
    world_size=8,
    rank=0,
    stage_input=False,
    device_slot_selection=False,
    slot_bias=0,
    transport="pull",
    threads=128,
    device_index=0,
)
TWOSHOT = {
    "world_size": 4,
    "rank": 0,
    "device_slot_selection": True,
    "slot_bias": 0,
    "threads": 256,
    "row_elems": 4096,
    "device_index": 0,
}
call(
    "twoshot_bf16",
    120,
    f"{at}._twoshot_bf16_cute:get_twoshot_bf16_launcher",
    operation="reduce_scatter",
    **TWOSHOT,
)
call(
    "twoshot_bf16_allreduce",
    120,
    f"{at}._twoshot_bf16_cute:get_twoshot_bf16_allreduce_launcher",
    **TWOSHOT,
)
call(
    "twoshot",
    120,
    f"{at}._twoshot_cute:get_twoshot_launcher",
    operation="reduce_scatter",
    **TWOSHOT,
)
call(
    "vocab_argmax",
    120,
    f"{at}._vocab_argmax_cute:get_vocab_argmax_launcher",
    world_size=8,
    rank=0,
    device_index=0,
    wait_nanosleep_cycles=1,
)
at = "comm.roce"
call(
    "roce_allgather",
    120,
    f"{at}._allgather_cute:get_launcher",
    world_size=4,
    rank=0,
    threads=256,
    slots=2,
    flag_stride=128,
    hca_count=2,
    device_index=0,
)
call(
    "roce_oneshot",
    120,
    f"{at}._oneshot_cute:get_launcher",
    dtype_name="bfloat16",
    world_size=8,
    rank=0,
    threads=128,
    slots=2,
    flag_stride=128,
    hca_count=2,
    device_index=0,
)
at = "gemm.blockscaled"
call("iq2_xs_gemv", 120, f"{at}._iq2_xs_gemv:compile_gemv", ordinal=0, n=4096, k=4096, tile_m=128)
call("blockscaled_reduce", 120, f"{at}._reduce:compile_reduce", n=4096, slices=4, device=0)
at = "moe._shared.kernels.w4a16"
call(
    "w4a16_small_m_direct",
    120,
    f"{at}.kernel:_compile_w4a16_small_m_direct",
    m=8,
    hidden_size=4096,
    intermediate_size=512,
    num_experts=128,
    topk=8,
    activation="silu",
    fast_math=True,
    topk_ids_dtype=INT32,
    device=GPU,
)
call(
    "w4a16_fc2_direct",
    120,
    f"{at}.kernel:_compile_w4a16_fc2_direct",
    hidden_size=4096,
    intermediate_size=512,
    num_experts=128,
    topk_ids_dtype=INT32,
    device=GPU,
)
call(
    "w4a16_gemm",
    120,
    f"{at}.kernel:compile_w4a16_gemm",
    size_m=8,
    size_n=4096,
    size_k=4096,
    num_experts=128,
    top_k=8,
    mul_topk_weights=True,
    tile_n=128,
    tile_k=128,
    moe_block_size=16,
    max_m_blocks=64,
)
call("w4a16_activation", 120, f"{at}.kernel:compile_w4a16_activation", rows=8, intermediate_size=512, activation="silu")
call("w4a16_topk_sum", 120, f"{at}.kernel:compile_w4a16_topk_sum", m=8, topk=8, hidden_size=4096)
at = "moe.fused_moe"
call(
    "fused_moe_dynamic",
    120,
    f"{at}._impl:_get_dynamic_kernel",
    E=128,
    m=8,
    k=4096,
    n=4096,
    num_topk=8,
    max_rows=8,
    topk_ids_dtype=INT32,
    fast_math=True,
)
call(
    "fused_moe_tiny_decode",
    120,
    f"{at}._impl:_get_tiny_decode_kernel",
    weight_E=256,
    m=4,
    k=7168,
    n=7168,
    num_topk=2048,
)
at = "quantization"
call("mxfp6_bf16_to_fp6_tma", 120, f"{at}.mxfp6:compile_bf16_to_fp6_tma", M=128, K=2048)
at = "quantization.mxfp6"
call("bf16_to_fp6_small_m", 120, f"{at}.bf16_to_fp6_small_m:compile_bf16_to_fp6_small_m", m=8, k=4096)
call("fp6_row_gs", 120, f"{at}.fp6_row_gs:compile_fp6_row_gs", m=8, k=4096)
at = "sequence.mtp_feedback"
call(
    "prefill_mtp_bf16_gemm",
    120,
    f"{at}._cute_prefill:compile_mtp_prefill_bf16_gemm",
    rows=128,
    output_columns=2048,
    reduction_width=2048,
    device=GPU,
    streams=4,
    add_token_path=False,
)


def paged_attention(module):
    """Its key leaves out the batch size, so the second batch passes shorter static tensors."""
    imaginary_gpu.name_the_gpu_as_each_tensors_device()
    cache = zeros(16, 64, 2, 128)
    for batch in (4, 3):
        q, offsets = zeros(8 * batch, 8, 128), 8 * torch.arange(batch + 1, dtype=INT32)
        workspace = module.PagedAttentionWorkspace.for_tensors(mode="extend", q=q, k_cache=cache, v_cache=cache)
        workspace.prepare(zeros(batch, 4, dtype=INT32), torch.full((batch,), 100, dtype=INT32), offsets)
        workspace.run(q, cache, cache, output=torch.zeros_like(q))


def quantize_to_fp4(module):
    imaginary_gpu.name_the_gpu_as_each_tensors_device()
    quantize = module.compile_bf16_to_fp4_tma(128, 256, liveness_strategy="retain")
    outputs = zeros(128 * 128, dtype=torch.uint8), zeros(2048, dtype=torch.uint8)
    quantize(zeros(128, 256), zeros(1, dtype=torch.float32), *outputs)


library.add_script("paged_attention_batches", 120, "attention.paged.workspace", paged_attention)
library.add_script("nvfp4", 120, "quantization.nvfp4._impl", quantize_to_fp4)
