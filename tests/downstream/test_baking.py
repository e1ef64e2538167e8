"""examples/bake_cache.py: the libraries' public entry points fill a cache with no GPU."""

import importlib.util
from pathlib import Path

import pytest

from harness import ROOT, cli, fresh, run_python
from played_gpus import write_record

EXAMPLE = ROOT / "examples/bake_cache.py"
KERNELS = ["FlashAttentionForwardSm90", "GemmDefaultSm90", "RMSNormKernel", "Softmax"]
RECIPE = {
    "CUTLASS_DSL_FIXED_CACHE": "direct",
    "CUTE_DSL_ARCH": "sm_90a",
    "QUACK_CACHE_ENABLED": 0,
    "FLASH_ATTENTION_CUTE_DSL_CACHE_ENABLED": 0,
    "FLASHINFER_CUTE_DSL_DISABLE_CACHE": 1,
}
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "CUTLASS_DSL_FIXED_GPU": "gpu.json"}
SERVING = {"CUTLASS_DSL_FIXED_CACHE_LAYERS": "kernels", "CUTLASS_DSL_FIXED_CACHE_ON_MISS": "error"}


def run_the_example(action, **variables):
    """The outcome of each kernel's compile."""
    Path("log").write_text("")
    done = run_python(EXAMPLE, action, cold=True, CUTLASS_DSL_FIXED_CACHE_LOG="log", **RECIPE | variables)
    print(done.stdout, log := Path("log").read_text())
    lines = (line.split() for line in log.splitlines() if "HardwareInfo" not in line)
    return sorted((name, outcome) for outcome, name, *_ in lines)


def each_is_a(outcome):
    return [(name, outcome) for name in KERNELS]


@pytest.mark.full
def test_the_example_bakes_with_no_gpu():
    write_record("gpu.json", "sm_90", 132, [132, 66])
    assert run_the_example("bake", **NO_GPU, CUTE_DSL_CACHE_DIR="kernels") == each_is_a("miss")
    assert run_the_example("bake", **NO_GPU, **SERVING) == each_is_a("direct")


@pytest.mark.full
def test_pytorch_answers_from_the_file_and_a_librarys_own_cache_launches_nothing():
    def scenario():
        import os

        import torch
        from torch._subclasses.fake_tensor import FakeTensorMode

        import kernels as k
        from cutlass_dsl_fixed import compile_only

        owners = torch.cuda, torch.cuda.device, torch.accelerator
        with compile_only():  # The first imports what it needs.
            pass
        before = [dict(vars(owner)) for owner in owners]
        with compile_only():
            kept = torch.cuda.is_available
            with torch.cuda.device(0):
                gpu = torch.cuda.get_device_properties("cuda:0")
                torch.cuda.synchronize()
            answers = [kept(), torch.cuda.device_count(), torch.cuda.current_stream().cuda_stream]
            answers += [torch.cuda.get_device_name(), gpu.multi_processor_count, gpu.shared_memory_per_block_optin]
            lacking = k.error_of(getattr, gpu, "total_memory")
            os.environ["CUTE_DSL_ARCH"] = "sm_100a"
            answers.append(torch.cuda.get_device_capability())
            os.environ["CUTE_DSL_ARCH"] = "sm_90a"
        assert [dict(vars(owner)) for owner in owners] == before
        with compile_only():
            from flashinfer.norm import rmsnorm
            from quack.softmax import Softmax, softmax
        with compile_only(), FakeTensorMode():
            x, y = (torch.empty(100, device="cuda") for _ in "xy")
            assert y.data_ptr() % 512 == 0 and abs(y.data_ptr() - x.data_ptr()) >= 400
            assert x.narrow(0, 3, 1).data_ptr() == x.data_ptr() + 12
            # At this size FlashInfer has another kernel for tensors that do not overlap.
            rmsnorm(*(torch.empty(shape, dtype=torch.bfloat16, device="cuda") for shape in ((8, 2048), (2048,))))
            for _ in ("compiled", "loaded"):
                softmax(torch.empty(8, 256, device="cuda"))
                Softmax.compile.cache_clear()
        return answers, "has no TOTAL_MEMORY_KIB" in lacking, kept()

    files = f"{write_record('h.json', 'sm_90', 132)}:{write_record('b.json', 'sm_100', 148)}"
    variables = NO_GPU | {"CUTLASS_DSL_FIXED_GPU": files, "CUTE_DSL_ARCH": "sm_90a", "QUACK_CACHE_ENABLED": 1}
    done = fresh(scenario, cold=True, CUTLASS_DSL_FIXED_CACHE_LOG="log", **variables)
    assert done.value == ([True, 1, 0, "h", 132, 227 << 10, (10, 0)], True, False)
    norm, softmax = (line.split()[1] for line in Path("log").read_text().splitlines())
    assert norm not in KERNELS and softmax == "Softmax"


@pytest.mark.gpu
@pytest.mark.skipif(not importlib.util.find_spec("flashinfer"), reason="needs flashinfer")
def test_a_cache_baked_with_the_gpu_hidden_serves_the_libraries():
    Path("gpu.json").write_text(cli("gpu").stdout)
    assert run_the_example("bake", **NO_GPU, CUTE_DSL_CACHE_DIR="kernels") == each_is_a("miss")
    # From here on the GPU itself answers. `check` compares the numbers with PyTorch's.
    assert run_the_example("check", **SERVING, CUTLASS_DSL_FIXED_CACHE=1) == each_is_a("hit")
    assert run_the_example("check", **SERVING) == each_is_a("direct")
