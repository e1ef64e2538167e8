"""Where the libraries and headers are that exported objects link with. It imports no `cutlass`."""

import os
import re
import sys
from collections import namedtuple
from importlib.machinery import PathFinder

from ..settings import LIBS
from ..util.typed_text import setting
from . import installer
from .flavour_choice import choose
from .installation import Installation, InstallationError
from .resolver import Resolution

STATIC_RUNTIME = "libcuda_dialect_runtime_static.a"
SHARED_RUNTIME = "libcute_dsl_runtime.so"
# The first CUDA whose runtime has cudaLibraryLoadData, which every object calls.
_OLDEST_CUDA = (12, 8)
# What CUDA's static runtime needs on older C libraries, and what host code may call.
SYSTEM_LIBRARIES = ["-ldl", "-lrt", "-lpthread", "-lm"]

Toolkit = namedtuple("Toolkit", "major include libraries can_run_kernels")


class Runtime:
    """The flavour and the runtime that `import cutlass` would choose here."""

    def __init__(self) -> None:
        self.installation = Installation.find()
        self.installation.require_a_supported_release()
        self.choice = choose(self.installation)
        self.resolution = Resolution(LIBS.get(), self.installation, self.choice.flavour)

    def warnings(self) -> list[str]:
        return [*map(str, self.choice.warnings), *self.resolution.warnings()]

    def folder(self, target: str = "") -> str:
        """The folder of the shared runtime. For another target, that of its library or link stub."""
        native = os.path.dirname(self.resolution.required_runtime())
        candidates = [os.path.join(native, target), os.path.join(native, "stubs", target)] if target else [native]
        for candidate in candidates:
            if os.path.isdir(candidate) and os.listdir(candidate):
                return candidate
        raise InstallationError(
            f"there is no runtime for --target={target} in {' or '.join(candidates)}. Link with one of your own."
        )


def static_runtime(installation: Installation, flavour: int | None) -> str:
    candidates = [os.path.join(folder, STATIC_RUNTIME) for folder in installation.library_folders(flavour)]
    for candidate in filter(os.path.isfile, candidates):
        return candidate
    raise InstallationError(f"{candidates[0]} is missing. Run:", installation.reinstall_command(flavour))


def static_link_flags(installation: Installation, flavour: int | None, toolkit: Toolkit, *others: str) -> list[str]:
    archive = static_runtime(installation, flavour)
    return [archive, f"-L{toolkit.libraries}", "-lcudart_static", *others, *SYSTEM_LIBRARIES]


def oldest_cuda(flavour: int | None) -> str:
    """The first release of CUDA's runtime that this flavour's objects can use."""
    return ".".join(map(str, max(_OLDEST_CUDA, (flavour or 0, 0))))


def tvm_ffi_file(relative: str) -> str:
    spec = PathFinder.find_spec("tvm_ffi")
    path = spec and spec.origin and os.path.join(os.path.dirname(spec.origin), relative)
    if not path or not os.path.exists(path):
        raise InstallationError("TVM-FFI is not installed for this Python. Run:", installer.add("apache-tvm-ffi"))
    return os.path.realpath(path)


def find_toolkit(flavour: int | None) -> Toolkit | None:
    """The first CUDA toolkit that suits the flavour, or else the nearest to it."""
    roots = [setting(variable) for variable in ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT")]
    compilers = (os.path.join(folder, "nvcc") for folder in os.get_exec_path())
    roots += [os.path.dirname(os.path.dirname(os.path.realpath(each))) for each in compilers if os.path.isfile(each)]
    roots += [f"/usr/local/cuda-{flavour}", "/usr/local/cuda", *(f"{folder}/nvidia/cu13" for folder in sys.path)]
    found = [toolkit for root in roots if root and (toolkit := _toolkit_at(os.path.expanduser(root)))]
    return max(found, key=lambda toolkit: (toolkit.major == flavour, toolkit.can_run_kernels), default=None)


def required_toolkit(flavour: int | None) -> Toolkit:
    if toolkit := find_toolkit(flavour):
        return toolkit
    raise InstallationError(
        "no CUDA toolkit was found. Set CUDA_HOME to one, or run:",
        installer.add("nvidia-cuda-runtime", "nvidia-cuda-crt", "nvidia-cuda-cccl"),
    )


def _toolkit_at(root: str) -> Toolkit | None:
    machine = os.uname().machine
    for base in (root, f"{root}/targets/{machine}-linux", f"{root}/targets/sbsa-linux"):
        header = f"{base}/include/cuda_runtime_api.h"
        for libraries in (f"{base}/lib64", f"{base}/lib", f"{base}/lib/{machine}-linux-gnu"):
            if os.path.isfile(header) and os.path.isfile(f"{libraries}/libcudart_static.a"):
                with open(header, "rb") as file:
                    version = re.search(rb"#define CUDART_VERSION +(\d+)", file.read())
                major, minor = divmod(int(version[1]) // 10, 100) if version else (None, None)
                is_recent = not version or (major, minor) >= _OLDEST_CUDA
                return Toolkit(major, os.path.abspath(f"{base}/include"), os.path.abspath(libraries), is_recent)
    return None
