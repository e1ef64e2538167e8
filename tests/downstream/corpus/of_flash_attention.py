"""Programs of flash-attention."""

import operator
from functools import partial

import torch

from .program import Library, zeros

library = Library("flash", "flash_attn.cute")


def offsets():
    return torch.tensor([0, 200, 512], dtype=torch.int32)


def attend(q, kv, **options):
    return library.find("interface:_flash_attn_fwd")(zeros(*q), zeros(*kv), zeros(*kv), **options)


def causal():
    attend((2, 512, 8, 128), (2, 512, 8, 128), causal=True)


def windowed():
    attend((2, 512, 8, 64), (2, 512, 2, 64), window_size_left=128, window_size_right=0, softcap=30.0, return_lse=True)


def varlen():
    lengths = {"cu_seqlens_q": offsets(), "cu_seqlens_k": offsets(), "max_seqlen_q": 312, "max_seqlen_k": 312}
    attend((512, 8, 128), (512, 2, 128), causal=True, learnable_sink=zeros(8), **lengths)


def paged(**options):
    pages = {"page_table": zeros(2, 16, dtype=torch.int32), "seqused_k": zeros(2, dtype=torch.int32)}
    attend((2, 1, 8, 128), (32, 32, 2, 128), **pages, **options)


def with_a_score_mod():
    """As PyTorch's Inductor writes one for flex_attention, with a tensor that it has captured."""
    import cutlass
    from cutlass import cute
    from torch._inductor.codegen.cutedsl._cutedsl_utils import result_to_ssa, ssa_to_indexable

    @cute.jit
    def score_mod(scores, batch, head, q_idx, kv_idx, seqlen_info, aux_tensors):
        bias = aux_tensors[0][ssa_to_indexable(head, cutlass.Int32)]
        return operator.add(scores, result_to_ssa(bias, cutlass.Float32))

    score_mod.__cute_hash__ = "bias_of_each_head"
    attend((2, 512, 8, 64), (2, 512, 8, 64), score_mod=score_mod, aux_tensors=[zeros(8, dtype=torch.float32)])


def backward(kv_heads=8, **options):
    q, kv, lse = zeros(2, 512, 8, 64), zeros(2, 512, kv_heads, 64), zeros(2, 8, 512, dtype=torch.float32)
    library.find("interface:_flash_attn_bwd")(q, kv, kv, q, q, lse, **options)


for sm in (80, 90, 100, 120):
    library.add("causal", sm, causal)
for sm in (90, 100):
    library.add("windowed", sm, windowed)
    library.add("varlen", sm, varlen)
library.add("score_mod", 90, with_a_score_mod)
library.add("paged", 90, paged)
library.add("paged_split", 100, partial(paged, num_splits=4))
library.add("backward", 120, backward)
library.add("backward_causal", 90, partial(backward, causal=True))
library.add("backward_grouped", 100, partial(backward, kv_heads=2, deterministic=True))
library.add("varlen", 120, varlen)
library.add("windowed", 80, windowed)
library.add("wide_heads", 100, partial(attend, (1, 512, 4, 256), (1, 512, 4, 256)))
library.add("backward_windowed", 90, partial(backward, kv_heads=1, window_size_left=128, window_size_right=0))
