"""Loads the built library, and finds a kernel by its variant's values. The DSL is there for its runtime alone."""

import ctypes
import functools
import json
from importlib.metadata import distribution
from pathlib import Path

import tvm_ffi

_HERE = Path(__file__).parent
_MANIFEST = json.loads((_HERE / "kernels.manifest.json").read_bytes())


def _cuda_of_the_driver():
    """12 or 13, say, and 0 with no driver. It does not initialise CUDA, so the process may still fork."""
    version = ctypes.c_int()
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return 0
    return version.value // 1000


def _load_the_runtime():
    """The newest that the driver runs. All code in the process can see it, and so it must be the DSL's own choice."""
    folder = Path(distribution("nvidia-cutlass-dsl-libs-base").locate_file("nvidia_cutlass_dsl"))
    installed = {int(path.parts[-3][2:]): path for path in folder.glob("cu1?/lib/libcute_dsl_runtime.so")}
    if not installed:
        raise ImportError(f"{folder} holds no libcute_dsl_runtime.so. Install nvidia-cutlass-dsl again.")
    usable = [cuda for cuda in installed if cuda <= _DRIVER or not _DRIVER]
    ctypes.CDLL(str(installed[max(usable or installed)]), ctypes.RTLD_GLOBAL)


_DRIVER = _cuda_of_the_driver()
_load_the_runtime()
_LIBRARY = tvm_ffi.load_module(str(_HERE / "libkernels.so"))


@functools.cache
def kernel(export, **values):
    """The variant of an export in spec.py that has these values. A dtype may be PyTorch's."""
    if 0 < _DRIVER < _MANIFEST["cuda"]:
        raise RuntimeError(f"{export} needs an NVIDIA driver for CUDA {_MANIFEST['cuda']}, and this is for {_DRIVER}")
    variants = {name: each["variant"] for name, each in _MANIFEST["functions"].items() if each["export"] == export}
    for name, variant in variants.items():
        if _comparable(variant) == _comparable(values):
            return _LIBRARY[name]
    raise ValueError(f"{export} was not built for {values}, only for {', '.join(map(str, variants.values()))}")


def _comparable(values):
    """The manifest has "BFloat16" for the DSL's type, which PyTorch calls torch.bfloat16."""
    return {name: str(value).lower().removeprefix("torch.") for name, value in values.items()}
