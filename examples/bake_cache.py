"""Fill the cache with kernels of flash-attention, quack and FlashInfer, on every core and with no GPU.

    export CUTLASS_DSL_FIXED_CACHE=direct CUTE_DSL_ARCH=sm_90a
    export QUACK_CACHE_ENABLED=0 FLASH_ATTENTION_CUTE_DSL_CACHE_ENABLED=0 FLASHINFER_CUTE_DSL_DISABLE_CACHE=1

    CUTE_DSL_CACHE_DIR=kernels CUTLASS_DSL_FIXED_GPU=h200-sxm python bake_cache.py bake
    CUTLASS_DSL_FIXED_CACHE_LAYERS=kernels CUTLASS_DSL_FIXED_CACHE_ON_MISS=error python bake_cache.py check

`check` runs on the GPU, and compares each result with PyTorch's.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.nn import functional

import cutlass_dsl_fixed
import cutlass_dsl_fixed.cache


def calls():
    """By name: a library's entry point, the shapes of its tensors, and PyTorch's way to the same result."""
    from flash_attn.cute import flash_attn_func
    from flashinfer.norm import rmsnorm
    from quack import softmax
    from quack.gemm_interface import gemm

    def attention(q, k, v):
        out, _ = flash_attn_func(q, k, v, causal=True)
        return out

    def pytorchs_attention(*qkv):
        heads_first = (each.transpose(1, 2) for each in qkv)
        return functional.scaled_dot_product_attention(*heads_first, is_causal=True).transpose(1, 2)

    return {
        "attention": (attention, [(2, 1024, 8, 128)] * 3, pytorchs_attention),
        "gemm": (lambda a, b: gemm(a, b, tuned=False), [(4096, 4096)] * 2, torch.matmul),
        "softmax": (softmax, [(256, 4096)], lambda x: x.softmax(-1)),
        "rmsnorm": (rmsnorm, [(256, 4096), (4096,)], lambda x, weight: functional.rms_norm(x, (4096,), weight, 1e-6)),
    }


def compile_one(name):
    entry_point, shapes, _ = calls()[name]
    with FakeTensorMode():  # Its tensors are on "cuda" and take no memory.
        entry_point(*(torch.empty(shape, dtype=torch.bfloat16, device="cuda") for shape in shapes))
    return name


def bake():
    with cutlass_dsl_fixed.compile_only():
        names = list(calls())  # The libraries are imported once, and the workers inherit them and the block.
        with ProcessPoolExecutor(len(names), multiprocessing.get_context("fork")) as pool:
            for name in pool.map(compile_one, names):
                print(f"baked {name}")


def check():
    for name, (entry_point, shapes, reference) in calls().items():
        tensors = [torch.randn(shape, dtype=torch.bfloat16, device="cuda") for shape in shapes]
        result, expected = entry_point(*tensors).float(), reference(*(each.float() for each in tensors))
        error = ((result - expected).norm() / expected.norm()).item()
        assert error < 0.01, f"{name} is off by {error:.1%}"
        print(f"checked {name}")
    print({outcome: each["count"] for outcome, each in cutlass_dsl_fixed.cache.stats().items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["bake", "check"])
    {"bake": bake, "check": check}[parser.parse_args().action]()
