# What cutlass_dsl_add_library() takes from the project and the machine.

# The project's Python, or else the one that this package is installed for.
function(_cutlass_dsl_python result)
  if(Python_EXECUTABLE)
    set(${result} "${Python_EXECUTABLE}" PARENT_SCOPE)
  elseif(Python3_EXECUTABLE)
    set(${result} "${Python3_EXECUTABLE}" PARENT_SCOPE)
  else()
    get_filename_component(programs "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../../../bin" ABSOLUTE)
    # An editable install is far from its environment, whose command is then on the PATH.
    find_program(CutlassDslFixed_COMMAND cutlass-dsl-fixed HINTS "${programs}" NO_CMAKE_FIND_ROOT_PATH)
    get_filename_component(programs "${CutlassDslFixed_COMMAND}" DIRECTORY)
    find_program(CutlassDslFixed_PYTHON python3 HINTS "${programs}" NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    set(${result} "${CutlassDslFixed_PYTHON}" PARENT_SCOPE)
  endif()
endfunction()

# Asks Python for the oldest usable CUDA, the shared runtime and, with `tvm_ffi`, its include folder and library.
# The remaining arguments name the variables that receive them.
function(_cutlass_dsl_query_install python tvm_ffi)
  set(command "${python}" -m cutlass_dsl_fixed.cmake)
  if(tvm_ffi)
    list(APPEND command --tvm-ffi)
  endif()
  execute_process(COMMAND ${command}
    RESULT_VARIABLE status OUTPUT_VARIABLE facts ERROR_VARIABLE errors OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${python} cannot build CuTe DSL kernels. Name a Python that has cutlass-dsl-fixed with "
      "-DPython_EXECUTABLE. It gave ${status}:\n${errors}")
  endif()
  foreach(variable fact IN ZIP_LISTS ARGN facts)
    set(${variable} "${fact}" PARENT_SCOPE)
  endforeach()
endfunction()

# The archs that follow `call`, or else the project's, with commas between them.
function(_cutlass_dsl_archs result call)
  set(archs ${ARGN})
  if(NOT archs)
    set(archs "${CMAKE_CUDA_ARCHITECTURES}")
  endif()
  if(NOT archs)
    message(FATAL_ERROR "${call}: name the GPUs after ARCHS, or in CMAKE_CUDA_ARCHITECTURES, as in 80;90a.")
  elseif(archs MATCHES "^(all|all-major|native)$")
    # CMake has worked these out if the project has enabled CUDA.
    string(MAKE_C_IDENTIFIER "CMAKE_CUDA_ARCHITECTURES_${archs}" variable)
    string(TOUPPER "${variable}" variable)
    if("${${variable}}" MATCHES "^[0-9]")
      set(archs "${${variable}}")
    endif()
  endif()
  list(JOIN archs "," archs)
  set(${result} "${archs}" PARENT_SCOPE)
endfunction()

# The project's C compiler and what makes it build for the project's target, quoted as for a shell.
function(_cutlass_dsl_c_compiler result)
  separate_arguments(words UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1}")
  list(PREPEND words "${CMAKE_C_COMPILER}")
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
    list(APPEND words "${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET}")
  endif()
  if(CMAKE_SYSROOT)
    list(APPEND words "--sysroot=${CMAKE_SYSROOT}")
  endif()
  list(TRANSFORM words REPLACE "([^A-Za-z0-9_/.=+-])" "\\\\\\1")
  list(JOIN words " " command)
  set(${result} "${command}" PARENT_SCOPE)
endfunction()

function(_cutlass_dsl_require_toolkit call oldest)
  find_package(CUDAToolkit REQUIRED)
  if(CUDAToolkit_VERSION VERSION_LESS oldest)
    message(FATAL_ERROR "${call} needs CUDA ${oldest} or later, and the toolkit in ${CUDAToolkit_BIN_DIR} is "
      "${CUDAToolkit_VERSION}. Name another with -DCUDAToolkit_ROOT.")
  endif()
endfunction()
