"""Whether the installed TVM-FFI suits the DSL, whose wheels do not require any version of it."""

from . import installer
from .distributions import installed
from .releases import numbers_of

NAME = "apache-tvm-ffi"
# From 4.6.0 the DSL passes `map_dataclass_to_tuple` to TVM-FFI, which has it from this release on.
OLDEST = "0.1.10"


def complaint() -> str | None:
    package = installed().get(NAME)
    numbers = package and numbers_of(package.version)
    if not (package and numbers and numbers < (numbers_of(OLDEST) or ())):
        return None
    return (
        f"{NAME} {package.version} is too old for this CuTe DSL, which needs {OLDEST} to compile with TVM-FFI. "
        f"Run: {installer.add(f'{NAME}>={OLDEST}')}"
    )
