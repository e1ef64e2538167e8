"""Direct mode on real kernels, and a cache that is carried to a GPU."""

import os
from pathlib import Path

import pytest
from real_kernels import KERNELS, settings
from running import binaries, compile_kernels

from harness import STOCK, contents, fresh, run_python

pytestmark = pytest.mark.full
ATTENTION = Path(__file__).with_name("carried_attention.py")


def cached(level, **variables):
    """The variables for one run, which starts the log anew."""
    Path("log").write_text("")
    return {"CUTLASS_DSL_FIXED_CACHE": level, "CUTLASS_DSL_FIXED_CACHE_LOG": "log", **variables}


def logged():
    return Path("log").read_text().splitlines()


@pytest.mark.parametrize("arch", KERNELS)
def test_verify_finds_no_difference_and_most_kernels_skip_the_trace(arch):
    filled = compile_kernels(arch, KERNELS[arch], **cached("direct"))
    verified = compile_kernels(arch, KERNELS[arch], **cached("verify"))
    assert "CuTe DSL:" not in filled.stderr + verified.stderr
    assert {line.split()[0] for line in logged()} == {"hit"}
    checked = sum(line.endswith(" verified") for line in logged())
    direct = compile_kernels(arch, KERNELS[arch], **cached("direct"))
    assert binaries(direct) == binaries(verified) == binaries(filled)
    assert checked >= sum(line.startswith("direct ") for line in logged()) >= 10, logged()


@pytest.mark.gpu
def test_the_score_mod_that_inductor_writes_hits_directly():
    def scenario(slope):
        import hashlib

        import torch
        from torch.nn.attention.flex_attention import flex_attention

        torch.manual_seed(0)
        q, k, v = (torch.randn(2, 8, 512, 64, dtype=torch.bfloat16, device="cuda") for _ in "qkv")
        bias = torch.rand(8, device="cuda")

        def score_mod(score, _batch, head, row, column):
            return score + slope * bias[head] * (column - row)

        out = torch.compile(flex_attention)(q, k, v, score_mod, kernel_options={"BACKEND": "FLASH"})
        return hashlib.sha256(out.float().cpu().numpy().tobytes()).hexdigest()

    def run(slope, **variables):
        folder = Path("inductor").resolve()
        done = fresh(scenario, slope, cold=True, TORCHINDUCTOR_CACHE_DIR=folder, **variables)
        return done.value, {line.split()[0] for line in logged()}

    cold, warm, changed = (run(slope, **cached("direct")) for slope in (0.01, 0.01, 0.02))
    stock, _ = run(0.01, **STOCK)
    assert (cold, warm) == ((stock, {"miss"}), (stock, {"direct"}))
    assert changed[0] != stock


@pytest.mark.gpu
def test_a_cache_filled_with_no_gpu_is_a_layer_on_hopper():
    """FILLED_ELSEWHERE may name a cache that `carried_attention.py fill` has filled on another machine."""
    if not (layer := os.environ.get("FILLED_ELSEWHERE")):
        layer, no_gpu = "baked", settings("sm_90a") | {"CUDA_VISIBLE_DEVICES": ""}
        run_python(ATTENTION, "fill", cold=True, **cached("direct", CUTE_DSL_CACHE_DIR=layer, **no_gpu))
    before = contents(layer)
    selection = {"FLASH_ATTENTION_NUM_SMS": settings("sm_90a")["FLASH_ATTENTION_NUM_SMS"]}
    ours = run_python(
        ATTENTION, "run", cold=True, **cached("direct", CUTLASS_DSL_FIXED_CACHE_LAYERS=layer), **selection
    )
    stock = run_python(ATTENTION, "run", cold=True, **STOCK, **selection)
    print(*logged(), sep="\n")
    assert (ours.stdout, len(set(ours.stdout.split()))) == (stock.stdout, 4)
    assert [line.split()[0] for line in logged()] == ["direct"] * 4
    assert contents(layer) == before
