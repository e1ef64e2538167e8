"""The CMake package and the pkg-config file. Both find everything relative to themselves."""

from ..linking import STATIC_RUNTIME, SYSTEM_LIBRARIES


def package_files(library: str, release: str, flavour: int | None, tvm_ffi: bool) -> dict[str, str]:
    """`library` is a C name, so it is plain text in both languages."""
    system = " ".join(["-ltvm_ffi"] * tvm_ffi + SYSTEM_LIBRARIES)
    cmake = f"""\
# Written by cutlass-dsl-fixed build.
include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit {flavour})

if(NOT TARGET {library}::{library})
  add_library({library}::{library} STATIC IMPORTED)
  set_target_properties({library}::{library} PROPERTIES
    IMPORTED_LOCATION "${{CMAKE_CURRENT_LIST_DIR}}/lib{library}.a"
    INTERFACE_INCLUDE_DIRECTORIES "${{CMAKE_CURRENT_LIST_DIR}}")
  target_link_libraries({library}::{library} INTERFACE
    "${{CMAKE_CURRENT_LIST_DIR}}/{STATIC_RUNTIME}" CUDA::cudart_static {system})

  add_library({library}::{library}_shared SHARED IMPORTED)
  set_target_properties({library}::{library}_shared PROPERTIES
    IMPORTED_LOCATION "${{CMAKE_CURRENT_LIST_DIR}}/lib{library}.so"
    IMPORTED_SONAME "lib{library}.so"
    INTERFACE_INCLUDE_DIRECTORIES "${{CMAKE_CURRENT_LIST_DIR}}")
  target_link_libraries({library}::{library}_shared INTERFACE CUDA::cudart)
endif()
"""
    # pkg-config escapes spaces in pcfiledir itself.
    pkg_config = f"""\
# Written by cutlass-dsl-fixed build. For another toolkit: --define-variable=cuda=FOLDER
cuda=/usr/local/cuda

Name: {library}
Description: CuTe DSL kernels for CUDA {flavour}
Version: {release}
Cflags: -I${{pcfiledir}} -I${{cuda}}/include
Libs: -L${{pcfiledir}} -L${{cuda}}/lib64 -L${{cuda}}/lib -l:lib{library}.a -l:{STATIC_RUNTIME} -lcudart_static {system}
"""
    return {f"{library}Config.cmake": cmake, f"{library}.pc": pkg_config}
