"""Real Hopper kernels whose machine code `wide-addresses` changes, and the worker that times one of them.

Each function takes a number of rows, and returns a launch. `widened_kernels.py NAME` prints the digests of the kernel's
GPU code. It then answers each line of its input, which names a size, with the seconds of one launch.
"""

import json
import sys
from functools import partial

from measuring import real_kernels

ROWS = {"small": 128, "large": 32768}
LAUNCHES = {"small": 200, "large": 10}  # In one CUDA graph.
HIDDEN = 4096


def rand(*shape, dtype="bfloat16"):
    import torch

    return torch.rand(shape, device="cuda", dtype=torch.bfloat16).to(getattr(torch, dtype))


def quantized(rows):
    return rand(rows, HIDDEN, dtype="float8_e4m3fn"), rand(1, dtype="float32") + 1


def flashinfer_rmsnorm(rows):
    from flashinfer.norm.kernels.rmsnorm import rmsnorm_cute

    return partial(rmsnorm_cute, rand(rows, HIDDEN), rand(HIDDEN), rand(rows, HIDDEN))


def flashinfer_rmsnorm_fp8(rows):
    from flashinfer.norm.kernels.rmsnorm import rmsnorm_quant_cute

    out, scale = quantized(rows)
    return partial(rmsnorm_quant_cute, out, rand(rows, HIDDEN), rand(HIDDEN), scale)


def flashinfer_add_rmsnorm(rows):
    from flashinfer.norm.kernels.fused_add_rmsnorm import fused_add_rmsnorm_cute

    return partial(fused_add_rmsnorm_cute, rand(rows, HIDDEN), rand(rows, HIDDEN), rand(HIDDEN))


def flashinfer_add_rmsnorm_fp8(rows):
    from flashinfer.norm.kernels.fused_add_rmsnorm import fused_add_rmsnorm_quant_cute

    out, scale = quantized(rows)
    return partial(fused_add_rmsnorm_quant_cute, out, rand(rows, HIDDEN), rand(rows, HIDDEN), rand(HIDDEN), scale)


def flashinfer_layernorm_fp8(rows):
    from flashinfer.norm.kernels.layernorm import layernorm_quant_cute

    out, scale = quantized(rows)
    gamma, beta = (rand(HIDDEN, dtype="float32") for _ in range(2))
    return partial(layernorm_quant_cute, out, rand(rows, HIDDEN), gamma, beta, scale)


def flashinfer_serving_rmsnorm(rows):
    import torch
    from flashinfer.norm.kernels.rmsnorm_serve_sm90 import _build

    return partial(_build(HIDDEN, torch.bfloat16, False), rand(rows, HIDDEN), rand(HIDDEN), rand(rows, HIDDEN), 1e-6)


def flashinfer_gated_rmsnorm(rows):
    from flashinfer.norm.kernels.gated_residual_next_rmsnorm import H, run

    branch, out = rand(rows // 2, H), rand(rows // 2, H)
    residual, new_residual = (rand(rows // 2, H, dtype="float32") for _ in range(2))
    gate = rand(H, dtype="float32")
    return partial(run, branch, residual, gate, gate, rand(H), 1e-6, 1e-6, 0.0, new_residual, out)


def flashinfer_top_k(rows):
    import torch
    from cutlass import Float32
    from flashinfer.topk_varlen.topk_varlen import _compile_radix

    kernel = _compile_radix(Float32, 512, 1, 1, HIDDEN, False, 1, HIDDEN, real_kernels.NUM_SMS["sm_90a"])
    lengths = torch.full((rows,), HIDDEN, dtype=torch.int32, device="cuda")
    return partial(kernel, torch.rand(rows, HIDDEN, device="cuda"), None, lengths, rand(rows, 512, dtype="int32"), None)


def flash_backward(rows):
    from flash_attn.cute.interface import _flash_attn_bwd

    length = min(2 * rows, 2048)
    batch = 2 * rows // length
    q, k, v, out, gradient = (rand(batch, length, 8, 64) for _ in range(5))
    return partial(_flash_attn_bwd, q, k, v, out, gradient, rand(batch, 8, length, dtype="float32") + 8, causal=True)


def quack_expert_gemm(rows):
    import torch
    from quack.gemm import gemm

    order = torch.arange(rows, dtype=torch.int32, device="cuda").flip(0)
    starts = torch.arange(5, dtype=torch.int32, device="cuda") * (rows // 4)
    tensors = rand(rows, 1024), rand(4, 1024, 1024), rand(rows, 1024)
    return partial(gemm, *tensors, None, None, 128, 128, 1, 1, cu_seqlens_m=starts, A_idx=order)


KERNELS = {name: each for name, each in globals().items() if name.startswith(("flash", "quack"))}


def as_a_graph(launch, count):
    """The launch is returned too, since it holds the tensors."""
    import torch

    launch()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for _ in range(count):
            launch()
    return graph, launch


def seconds_of(graph):
    import torch

    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    graph.replay()  # The GPU has just run another process.
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1000


def serve(name):
    import torch
    from cutlass import cute

    answers, sys.stdout, records = sys.stdout, sys.stderr, []
    cute.compile = real_kernels.RecordingCompile(cute.compile, records)
    torch.manual_seed(0)
    graphs = {size: as_a_graph(KERNELS[name](rows), LAUNCHES[size]) for size, rows in ROWS.items()}
    print(json.dumps(sorted({each["binary"] for each in records})), file=answers, flush=True)
    for size in map(str.strip, sys.stdin):
        print(seconds_of(graphs[size][0]) / LAUNCHES[size], file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
