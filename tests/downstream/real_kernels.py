"""Kernels of real libraries, compiled through those libraries' own entry points with no GPU.

    env $(python real_kernels.py sm_90a) python real_kernels.py sm_90a quack_softmax flash_forward

With an arch alone, it prints the settings that the libraries need. With names too, its last line is JSON that gives,
for each name, one record for each `cute.compile`: the function, the digest of its GPU binary and the seconds taken.
A name is a function of this module, or `module:function`. Each takes the compute capability, such as 90.
If CUBINS names a folder, each record also has what `resources` says of its kernels, whose cubins go there.
"""

import hashlib
import importlib
import json
import os
import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

NUM_SMS = {"sm_90a": 132, "sm_100a": 148}
SMALL = ("quack_softmax", "quack_softmax_backward", "quack_rmsnorm", "quack_topk")
SMALL += ("flashinfer_rmsnorm", "flashinfer_fused_add_rmsnorm", "flashinfer_layernorm")
KERNELS = {
    "sm_90a": ("flash_forward", "flash_backward", *SMALL),
    "sm_100a": ("flash_forward", "flash_backward", *SMALL, "cudnn_rmsnorm"),
}


def capability_of(arch):
    return int(arch[3:-1])


def settings(arch):
    """The target, and the libraries' own caches off."""
    major, minor = divmod(capability_of(arch), 10)
    return {
        "CUTE_DSL_ARCH": arch,
        "FLASH_ATTENTION_ARCH": arch,
        "FLASH_ATTENTION_NUM_SMS": NUM_SMS[arch],
        "QUACK_ARCH": arch,
        "FLASHINFER_CUDA_ARCH_LIST": f"{major}.{minor}a",
        "QUACK_CACHE_ENABLED": 0,
        "FLASHINFER_CUTE_DSL_DISABLE_CACHE": 1,
    }


def pytorch_sees(capability):
    """For libraries that ask PyTorch about the GPU, and have no setting for it."""
    major, minor = divmod(capability, 10)
    properties = SimpleNamespace(major=major, minor=minor, shared_memory_per_block_optin=227 * 1024)
    return mock.patch.multiple(
        "torch.cuda",
        is_available=lambda: True,
        current_device=lambda: 0,
        get_device_capability=lambda _=None: (major, minor),
        get_device_properties=lambda _=None: properties,
    )


def _fake_tensors():
    from torch._subclasses.fake_tensor import FakeTensorMode

    return FakeTensorMode()


def _empty(*shape, dtype="bfloat16", device="cuda"):
    import torch

    return torch.empty(shape, dtype=getattr(torch, dtype), device=device)


def flash_forward(capability):
    from flash_attn.cute import flash_attn_func

    with _fake_tensors():
        flash_attn_func(*(_empty(2, 1024, 8, 128) for _ in "qkv"), causal=True)


def flash_backward(capability):
    """Three kernels: before, the gradients, and after."""
    from flash_attn.cute.interface import _flash_attn_bwd

    with _fake_tensors():
        _flash_attn_bwd(*(_empty(2, 1024, 8, 128) for _ in range(5)), _empty(2, 8, 1024, dtype="float32"), causal=True)


def quack_softmax(capability):
    from cutlass import BFloat16
    from quack.softmax import Softmax

    return Softmax.compile(BFloat16, BFloat16, 4096)


def quack_softmax_backward(capability):
    from cutlass import BFloat16
    from quack.softmax import SoftmaxBackward

    return SoftmaxBackward.compile(BFloat16, BFloat16, BFloat16, 4096)


def quack_rmsnorm(capability):
    from cutlass import BFloat16, Float32
    from quack.rmsnorm import _compile_rmsnorm_fwd

    return _compile_rmsnorm_fwd(BFloat16, BFloat16, None, Float32, None, None, 4096, True, False, False, False)


def quack_topk(capability):
    from cutlass import Float32
    from quack.topk import TopK

    return TopK.compile(Float32, 64, 4, False)


def flashinfer_rmsnorm(capability):
    from flashinfer.norm.kernels.rmsnorm import _get_compiled_rmsnorm_kernel

    with pytorch_sees(capability):
        return _get_compiled_rmsnorm_kernel("bfloat16", 4096, 0.0, False, capability)


def flashinfer_fused_add_rmsnorm(capability):
    from flashinfer.norm.kernels.fused_add_rmsnorm import _get_compiled_fused_add_rmsnorm_kernel

    with pytorch_sees(capability):
        return _get_compiled_fused_add_rmsnorm_kernel("float16", 2048, 0.0, True, capability, contiguous=False)


def flashinfer_layernorm(capability):
    from flashinfer.norm.kernels.layernorm import _get_compiled_layernorm_kernel

    return _get_compiled_layernorm_kernel("bfloat16", "float32", 1024, False)


def flashinfer_stored_rmsnorm(capability):
    """Through FlashInfer's cache of objects, which its norms do not use by themselves."""
    from flashinfer.jit.cute_dsl_core import build_and_load_cute_dsl_kernel

    assert callable(build_and_load_cute_dsl_kernel("norms", "rmsnorm", lambda: flashinfer_rmsnorm(capability)))


def pytorchs_patches(capability):
    """What `torch._vendor.quack` does to the DSL first of all. The rest of it imports only on older releases."""
    import torch

    for name in ("cute_dsl_elf_fix", "cute_dsl_mlir_threading"):
        runpy.run_path(f"{torch.__path__[0]}/_vendor/quack/{name}.py")["patch"]()


def cudnn_rmsnorm(capability):
    from cudnn.rmsnorm_rht_amax.api import RmsNormRhtAmaxSm100

    x, weight, out = (_empty(*shape, device="cpu") for shape in ((512, 4096), (4096,), (512, 4096)))
    operation = RmsNormRhtAmaxSm100(x, weight, out, _empty(256, dtype="float32", device="cpu"))
    with pytorch_sees(capability):
        operation.check_support()
    operation.compile()


def gpu_binary_of(compiled):
    """The digest of all the GPU code in a compiled function."""
    constants = (view.operation for view in compiled.ir_module.body.operations if "value" in view.attributes)
    contents = (getattr(constant.attributes["value"], "value_bytes", b"") for constant in constants)
    binaries = [content for content in contents if content.startswith((b"\x50\xed\x55\xba", b"\x7fELF"))]
    assert binaries, "the function has no GPU code"
    return hashlib.sha256(b"".join(binaries)).hexdigest()


def kernels_of(compiled, folder):
    from cutlass_dsl_fixed import resources

    for kernel in resources(compiled):
        (cubin := Path(folder, f"{hashlib.sha256(kernel.cubin).hexdigest()}.cubin")).write_bytes(kernel.cubin)
        yield vars(kernel) | {"cubin": str(cubin)}


class RecordingCompile:
    """Stands where `cute.compile` does, as a library's own wrapper would."""

    def __init__(self, real, records):
        self._real = real
        self._records = records

    def __getitem__(self, options):
        return RecordingCompile(self._real[options], self._records)

    def __call__(self, function, *arguments, **keywords):
        start = time.perf_counter()
        compiled = self._real(function, *arguments, **keywords)
        seconds = time.perf_counter() - start
        name = getattr(function, "__name__", type(function).__name__)
        self._records.append({"function": name, "binary": gpu_binary_of(compiled), "seconds": seconds})
        if folder := os.environ.get("CUBINS"):
            self._records[-1]["kernels"] = list(kernels_of(compiled, folder))
        return compiled


def compile_all(arch, names):
    from cutlass import cute

    records, results = [], {}
    cute.compile = RecordingCompile(cute.compile, records)
    for name in names:
        module, _, function = name.rpartition(":")
        getattr(importlib.import_module(module or __name__), function)(capability_of(arch))
        results[name], records[:] = records[:], []
    return results


if __name__ == "__main__":
    arch, *names = sys.argv[1:]
    if names:
        print(f"\n{json.dumps(compile_all(arch, names))}")
    else:
        print(*(f"{name}={value}" for name, value in settings(arch).items()))
