"""What flash-attention, quack, FlashInfer, cuDNN frontend and PyTorch get from stock, they get from us."""

import pytest
from cuobjdump import resource_usage
from real_kernels import KERNELS
from running import STOCKS_ADDRESSES, binaries, compile_kernels

from harness import STOCK, fresh

pytestmark = pytest.mark.full


@pytest.mark.parametrize("arch", KERNELS)
def test_each_kernel_keeps_its_gpu_binary_whose_resources_are_as_cuobjdump_says(arch, tmp_path):
    ours = compile_kernels(arch, KERNELS[arch], CUBINS=tmp_path, **STOCKS_ADDRESSES)
    stock = compile_kernels(arch, KERNELS[arch], **STOCK)
    assert binaries(ours) == binaries(stock)
    assert all(binaries(ours).values())
    assert "CuTe DSL:" not in ours.stderr
    for record in (record for records in ours.value.values() for record in records):
        kernels = record["kernels"]
        found = {each["name"]: [each["registers"], each["local_bytes"], each["shared_bytes"]] for each in kernels}
        assert found == resource_usage(kernels[0]["cubin"])
        assert None not in [each["dynamic_shared_bytes"] for each in kernels]


@pytest.mark.parametrize("beside_pytorch", [True, False])
def test_their_own_caches_store_and_load(beside_pytorch, tmp_path):
    names = ["quack_softmax", "flash_forward", "flashinfer_stored_rmsnorm"]
    caches = {"QUACK_CACHE_ENABLED": 1, "FLASH_ATTENTION_CUTE_DSL_CACHE_ENABLED": 1}
    caches |= {"FLASHINFER_CUTE_DSL_DISABLE_CACHE": 0}
    runs = [compile_kernels("sm_90a", ["pytorchs_patches"] * beside_pytorch + names, **caches) for _ in range(2)]
    assert [[len(run.value[name]) for name in names] for run in runs] == [[1, 1, 1], [0, 0, 0]]
    assert [len(list(folder.rglob("*.o"))) for folder in (tmp_path / "own caches").iterdir()] == [1, 1, 1]


@pytest.mark.gpu
def test_bit_identical_numbers():
    def scenario():
        import hashlib

        import torch
        from flash_attn.cute import flash_attn_func
        from quack import rmsnorm, softmax

        def inputs(*shapes):
            return [torch.randn(shape, device="cuda", dtype=torch.bfloat16, requires_grad=True) for shape in shapes]

        def attention(*qkv):
            result = flash_attn_func(*qkv, causal=True, deterministic=True)
            return result[0] if isinstance(result, tuple) else result

        def plain_attention(*qkv):
            heads_first = (each.transpose(1, 2) for each in qkv)
            return torch.nn.functional.scaled_dot_product_attention(*heads_first, is_causal=True).transpose(1, 2)

        torch.manual_seed(0)
        cases = [
            (attention, plain_attention, inputs(*[(2, 1024, 8, 128)] * 3)),
            (softmax, lambda x: x.softmax(-1), inputs((300, 4096))),
            (rmsnorm, lambda x, w: torch.nn.functional.rms_norm(x, (4096,), w, 1e-6), inputs((300, 4096), (4096,))),
        ]
        digests = []
        for function, reference, arguments in cases:
            result = function(*arguments)
            expected = reference(*(each.float() for each in arguments))
            torch.testing.assert_close(result.float(), expected, atol=0.03, rtol=0.02)
            for tensor in (result, *torch.autograd.grad(result, arguments, torch.randn_like(result))):
                digests.append(hashlib.sha256(tensor.detach().float().cpu().numpy().tobytes()).hexdigest())
        return digests

    ours, stock = (fresh(scenario, **variables, QUACK_CACHE_ENABLED=0).value for variables in ({}, STOCK))
    assert len(set(ours)) == 9
    assert ours == stock
