"""Which of the libraries' functions and classes give what depends only on their arguments."""

import math
import sys

from . import NotFingerprintable

_PURE_MODULES = frozenset(
    """abc array ast bisect builtins cmath collections contextlib contextvars copy copyreg dataclasses enum fractions
    functools hashlib heapq itertools json keyword math numbers operator re reprlib string struct textwrap types typing
    typing_extensions binascii base64 zlib blake2 sha256 sha2 md5 collections_abc future__""".split()  # noqa: SIM905
)
_IMPURE = {"eval", "exec", "input", "id", "hash", "__import__", "breakpoint", "open", "file_digest", "globals"}
_IMPURE |= {"FunctionType", "function", "copy_context"}
_WARNING = {"warn", "catch_warnings", "deprecated"}
_PURE_FUNCTIONS = {
    "os": {"getenv"},  # The trace's reads are recorded, and so are its warnings.
    **dict.fromkeys(("warnings", "_warnings", "_py_warnings"), _WARNING),
    "argparse": {"Namespace", "_AttributeHolder"},
    "inspect": {"isclass", "isfunction", "ismethod", "signature", "Parameter", "Signature", "_empty", "unwrap"},
    "torch": {*dir(math), "abs", "Tensor", "Size", "dtype", "device", "finfo", "iinfo", "is_tensor"},
    "tvm_ffi": {"dtype"},
    "packaging": {"Version", "parse"},
    "_thread": {"lock", "RLock"},
}
# The rest of NumPy's top level only computes.
_IMPURE_IN_NUMPY = ("load", "save", "from", "genfrom", "memmap", "empty", "ndarray", "datetime", "get", "set", "busday")
# Attributes that lead to frames or to what no fingerprint holds, and what the DSL reads of the machine unrecorded.
BEYOND_REACH = frozenset(
    """__globals__ __builtins__ __subclasses__ __traceback__ gi_frame __closure__ cache_info cache_clear
    detect_gpu_arch get_device_info get_driver_version get_runtime_version
    initialize_cuda_context get_str_env_var get_bool_env_var get_int_env_var get_int_or_none_env_var
    has_env_var""".split()  # noqa: SIM905
)
# An array or a handle counts by its contents, and lies elsewhere in the next process.
GIVE_AN_ADDRESS = frozenset(
    {"ctypes", "__array_interface__", "__array_struct__", "byte_bounds", "from_dlpack", "getPtr"}
)
ASK_THE_GPU = frozenset(
    {"HardwareInfo", "min_blocks_per_mp", "get_device_attribute", "get_compute_capability_major_minor"}
)
# With these, code can read the declaration of a function that it does not call.
READ_A_DECLARATION = frozenset(
    """signature get_type_hints singledispatch __annotations__ __doc__ __defaults__ __kwdefaults__
    __code__""".split()  # noqa: SIM905
)


def pure_name(module: str, name: str, *, is_class: bool = False) -> str:
    """Raises NotFingerprintable for a function or class that may read more than its arguments."""
    package = module.partition(".")[0]
    if package == "numpy":
        is_pure = not name.startswith(_IMPURE_IN_NUMPY) and hasattr(sys.modules["numpy"], name)
        is_pure = (is_pure or name.endswith("DType")) and not module.startswith("numpy.random")
    elif package.lstrip("_") in _PURE_MODULES:
        is_pure = name not in _IMPURE or package == "operator"
    else:
        is_pure = name.rpartition(".")[2] in _PURE_FUNCTIONS.get(package, ()) or (package == "cuda" and is_class)
    if not is_pure or module.startswith(("cuda.core", "torch.cuda")):
        raise NotFingerprintable("it can open a file" if name == "open" else f"it can reach {module}.{name}")
    version = f" {sys.modules[package].__version__}" if package == "numpy" else ""
    return f"{module}.{name}{version}"
