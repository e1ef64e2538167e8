"""Importing writes a machine-local path into CUTE_DSL_LIBS (4.6.0 to 4.6.2, 4.7.0), which Slurm forwards. A wheel left
from an older release is loaded, and you cannot choose the CUDA 12 or 13 build.

The DSL's selector of the native compiler does nothing when one is already in sys.modules. So this chooses the CUDA
flavour and loads its compiler first.
"""

import sys
from collections.abc import Iterator
from types import ModuleType

from cutlass_dsl_fixed.overlay import on_import
from cutlass_dsl_fixed.util.messages import warn_once
from cutlass_dsl_fixed.wheels.flavour_choice import choose
from cutlass_dsl_fixed.wheels.installation import COMPILER_MODULE, Installation

IS_ESSENTIAL = True
UPSTREAM_REPORT = 3462


@on_import("cutlass._mlir._mlir_libs")
def load_the_chosen_compiler_first(libraries_package: ModuleType) -> Iterator[None]:
    _load_compiler(libraries_package)
    yield


def _load_compiler(libraries_package: ModuleType) -> None:
    from importlib.util import module_from_spec, spec_from_file_location

    installation = Installation.imported()
    if COMPILER_MODULE in sys.modules or not (installation.root and installation.compilers()):
        return  # A layout that is not the wheels' is the DSL's own business.
    choice = choose(installation)
    for warning in choice.warnings:
        warn_once(str(warning))
    spec = spec_from_file_location(COMPILER_MODULE, choice.compiler)
    assert spec and spec.loader
    sys.modules[COMPILER_MODULE] = compiler = module_from_spec(spec)
    try:
        spec.loader.exec_module(compiler)
    except BaseException:
        del sys.modules[COMPILER_MODULE]
        raise
    vars(libraries_package)["_cutlass_ir"] = compiler
