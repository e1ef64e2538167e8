"""Whether the installed TVM-FFI suits the DSL, whose wheels do not require any version of it."""

from packaging.version import Version

from . import installer
from .damage import installed
from .installation import Problem

NAME = "apache-tvm-ffi"
# From 4.6.0 the DSL passes `map_dataclass_to_tuple` to TVM-FFI, which has it from this release on.
OLDEST = "0.1.10"


def complaint() -> Problem | None:
    package = installed(NAME)
    if not package or Version(package.version).release >= Version(OLDEST).release:
        return None
    words = f"{NAME} {package.version} is too old for this CuTe DSL, which needs {OLDEST} to compile with TVM-FFI. Run:"
    return Problem(words, installer.add(f"{NAME}>={OLDEST}"))
