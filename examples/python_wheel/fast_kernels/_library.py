"""Loads the built library, and finds a kernel by its variant's values. The DSL is there for its runtime alone."""

import ctypes
import functools
import json
from importlib.metadata import distribution, distributions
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
    base = distribution("nvidia-cutlass-dsl-libs-base")
    installed = {}
    for cuda in (12, 13):
        # An upgrade without [cu13] leaves the older release's cu13 wheel behind.
        versions = [wheel.version for wheel in distributions(name=f"nvidia-cutlass-dsl-libs-cu{cuda}")]
        path = Path(base.locate_file(f"nvidia_cutlass_dsl/cu{cuda}/lib/libcute_dsl_runtime.so"))
        if versions[:1] == [base.version] and path.exists():
            installed[cuda] = path
    if not installed:
        raise ImportError(
            f"no libcute_dsl_runtime.so of release {base.version} is installed. Reinstall nvidia-cutlass-dsl."
        )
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
