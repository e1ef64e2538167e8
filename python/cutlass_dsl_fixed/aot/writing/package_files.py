"""The CMake package and the pkg-config file. Both find the folder's files relative to themselves."""

import re

from ...wheels.linking import SHARED_RUNTIME, STATIC_RUNTIME, SYSTEM_LIBRARIES, Runtime, oldest_cuda
from ..request import Request
from .output import MARK


def package_files(request: Request, release: str, flavour: int | None) -> dict[str, str]:
    """The library's name is a C name, so it is plain text in both languages."""
    library = request.library
    system = " ".join(["-ltvm_ffi", *SYSTEM_LIBRARIES] if request.tvm_ffi else SYSTEM_LIBRARIES)
    if request.shared_runtime:
        runtime = "" if request.cross_host else Runtime().folder()
        cmake, pkg_config = _cmake_for_shared(library, system, runtime), _pkg_config_for_shared(runtime)
    else:
        cmake, pkg_config = _cmake_for_static(library, system, flavour), _PKG_CONFIG_FOR_STATIC
    variables, flags = pkg_config
    # pkg-config escapes spaces in pcfiledir itself. Only plain -L and -l suit gcc, nvcc and CMake alike, so the
    # archive has a second name, which no shared library has.
    pkg_config_file = f"""\
# {MARK} For another toolkit: --define-variable=cuda=DIRECTORY
cuda=/usr/local/cuda
{variables}
Name: {library}
Description: CuTe DSL kernels for CUDA {flavour}
Version: {release}
Cflags: -I${{pcfiledir}} -I${{cuda}}/include
Libs: -L${{pcfiledir}} -l{library}.static {flags} {system}
"""
    return {f"{library}Config.cmake": cmake, f"{library}.pc": pkg_config_file}


_PKG_CONFIG_FOR_STATIC = "", "-lcuda_dialect_runtime_static -L${cuda}/lib64 -L${cuda}/lib -lcudart_static"


def _pkg_config_for_shared(runtime: str) -> tuple[str, str]:
    escaped = re.sub(r"([^\w/.+-])", r"\\\1", runtime or "/usr/local/lib")
    variables = f"# The answer of `cutlass-dsl-fixed config --libdir`.\nruntime={escaped}\n"
    return variables, "-L${runtime} -lcute_dsl_runtime"


def _cmake_for_static(library: str, system: str, flavour: int | None) -> str:
    oldest = oldest_cuda(flavour)
    finding = f"""\
include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit)
if(CUDAToolkit_VERSION VERSION_LESS {oldest})
  set({library}_FOUND FALSE)
  set({library}_NOT_FOUND_MESSAGE "{library} needs CUDA {oldest} or later, and the toolkit in \\
${{CUDAToolkit_BIN_DIR}} is ${{CUDAToolkit_VERSION}}. Name another with -DCUDAToolkit_ROOT.")
  return()
endif()"""
    static = f'"${{CMAKE_CURRENT_LIST_DIR}}/{STATIC_RUNTIME}" CUDA::cudart_static {system}'
    return _cmake(library, finding, static, "CUDA::cudart")


def _cmake_for_shared(library: str, system: str, runtime: str) -> str:
    hint = re.sub(r'([\\"$;])', r"\\\1", runtime)
    finding = f"""\
find_library(CUTE_DSL_RUNTIME_LIBRARY {SHARED_RUNTIME} PATHS "{hint}")
if(NOT CUTE_DSL_RUNTIME_LIBRARY)
  set({library}_FOUND FALSE)
  set({library}_NOT_FOUND_MESSAGE "{library} needs NVIDIA's {SHARED_RUNTIME}. Name it with \\
-DCUTE_DSL_RUNTIME_LIBRARY. `cutlass-dsl-fixed config --libdir` prints its directory.")
  return()
endif()
find_package(CUDAToolkit QUIET)"""
    # cudart_static is for the program's own CUDA calls and headers.
    needs = '"${CUTE_DSL_RUNTIME_LIBRARY}" $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>'
    # A program's run path serves only what it links itself, so the linker must not drop the runtime as unused.
    keeping = f"""set_property(TARGET {library}::{library}_shared PROPERTY INTERFACE_LINK_OPTIONS
  "LINKER:--push-state,--no-as-needed,${{CUTE_DSL_RUNTIME_LIBRARY}},--pop-state")\n"""
    return _cmake(library, finding, f"{needs} {system}", needs.replace("cudart_static", "cudart")) + keeping


def _cmake(library: str, finding: str, static_needs: str, shared_needs: str) -> str:
    return f"""\
# {MARK}
{finding}

if(NOT TARGET {library}::{library})
  add_library({library}::{library} STATIC IMPORTED)
  set_target_properties({library}::{library} PROPERTIES
    IMPORTED_LOCATION "${{CMAKE_CURRENT_LIST_DIR}}/lib{library}.a"
    INTERFACE_INCLUDE_DIRECTORIES "${{CMAKE_CURRENT_LIST_DIR}}")
  target_link_libraries({library}::{library} INTERFACE
    {static_needs})

  add_library({library}::{library}_shared SHARED IMPORTED)
  set_target_properties({library}::{library}_shared PROPERTIES
    IMPORTED_LOCATION "${{CMAKE_CURRENT_LIST_DIR}}/lib{library}.so"
    IMPORTED_SONAME "lib{library}.so"
    INTERFACE_INCLUDE_DIRECTORIES "${{CMAKE_CURRENT_LIST_DIR}}")
  target_link_libraries({library}::{library}_shared INTERFACE {shared_needs})
endif()
"""
