"""Which code counts by its name alone, since what it gives depends only on its arguments."""

import functools
import math
import os
import sys
from typing import Any

from . import NotFingerprintable

_STANDARD = os.path.dirname(os.__file__)
_PURE_MODULES = frozenset(
    """abc array ast bisect builtins cmath collections contextlib contextvars copy copyreg dataclasses enum fractions
    functools hashlib heapq itertools json keyword math numbers operator re reprlib string struct textwrap types typing
    typing_extensions warnings binascii base64 zlib blake2 sha256 sha2 md5 collections_abc future__""".split()  # noqa: SIM905
)
_BY_COMPUTED_NAME = {"getattr", "hasattr", "vars", "dir", "globals", "attrgetter", "methodcaller", "get_type_hints"}
_IMPURE = {"eval", "exec", "input", "id", "hash", "__import__", "breakpoint", "open", "file_digest", "Formatter"}
_PURE_FUNCTIONS = {
    "os": {"getenv"},  # The trace's reads are recorded.
    "argparse": {"Namespace", "_AttributeHolder"},
    "inspect": {"isclass", "isfunction", "ismethod", "signature", "Parameter", "Signature", "_empty"},
    "logging": {"debug", "info", "warning", "error"},
    "torch": {*dir(math), "abs", "Tensor", "Size", "dtype", "device", "finfo", "iinfo", "is_tensor"},
    "tvm_ffi": {"dtype"},
}
# The rest of NumPy's top level only computes.
_IMPURE_IN_NUMPY = ("load", "save", "from", "genfrom", "memmap", "empty", "ndarray", "datetime", "get", "set", "busday")
# Attributes that lead to frames, places or whole namespaces, and what the DSL reads of the machine unrecorded.
_BEYOND_REACH = frozenset(
    """__dict__ __globals__ __code__ __builtins__ __getattribute__ __subclasses__ __traceback__ gi_frame __closure__
    cache_info cache_clear get_str_env_var get_bool_env_var get_int_env_var has_env_var detect_gpu_arch get_device_info
    get_driver_version get_runtime_version initialize_cuda_context""".split()  # noqa: SIM905
)
ASK_THE_GPU = frozenset(
    {"HardwareInfo", "min_blocks_per_mp", "get_device_attribute", "get_compute_capability_major_minor"}
)


def is_the_dsls(module: str) -> bool:
    """Our fixes count as part of it. What another wheel adds to its package from another folder does not."""
    return _is_the_dsls(module, module in sys.modules)


@functools.cache
def _is_the_dsls(module: str, is_imported: bool) -> bool:
    package = module.partition(".")[0]
    if package != "cutlass":
        return package == "cutlass_dsl_fixed"
    file = is_imported and getattr(sys.modules[module], "__dict__", {}).get("__file__")
    return not file or bool(file.startswith(sys.modules[package].__path__[0]))


@functools.cache
def is_a_library(module: str) -> bool:
    """Whether its code is judged by name. All other Python code is followed."""
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:
        file = getattr(sys.modules.get(package), "__file__", None) or _STANDARD
        return file.startswith(_STANDARD) or not file.endswith(".py")  # Or a user's module has that name.
    return package in ("numpy", "torch", "cuda", "tvm_ffi", "typing_extensions")


def pure_name(module: str, name: str, *, is_class: bool = False) -> str:
    """For a library's function or class. Raises NotFingerprintable for one that may read more than its arguments."""
    package = module.partition(".")[0]
    if package == "numpy":
        is_pure = not name.startswith(_IMPURE_IN_NUMPY) and hasattr(sys.modules["numpy"], name)
        is_pure = (is_pure or name.endswith("DType")) and not module.startswith("numpy.random")
    elif package.lstrip("_") in _PURE_MODULES:
        if name in _BY_COMPUTED_NAME:
            raise NotFingerprintable(f"it computes an attribute's name, with {name}")
        is_pure = name not in _IMPURE
    else:
        is_pure = name.rpartition(".")[2] in _PURE_FUNCTIONS.get(package, ()) or (package == "cuda" and is_class)
    if not is_pure or module.startswith(("cuda.core", "torch.cuda")):
        raise NotFingerprintable("it can open a file" if name == "open" else f"it can reach {module}.{name}")
    return f"{module}.{name}{version_of(package)}"


def version_of(package: str) -> str:
    return f" {sys.modules[package].__version__}" if package == "numpy" else ""


def check_names(names: set[str]) -> None:
    if beyond := names & _BEYOND_REACH:
        raise NotFingerprintable(f"it uses {min(beyond)}")


def is_defined_where_it_says(kind: type) -> bool:
    """Not so for a class that a library made at a user's request."""
    found: Any = sys.modules.get(kind.__module__)
    for name in kind.__qualname__.split("."):
        found = getattr(found, "__dict__", {}).get(name)
    return found is kind
