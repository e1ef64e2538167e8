# find_package(CutlassDslFixed) gives cutlass_dsl_add_library(). See docs/reference/c-interface.md.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(CutlassDslFixed_FOUND FALSE)
  set(CutlassDslFixed_NOT_FOUND_MESSAGE "CutlassDslFixed needs CMake 3.20 or later, for depfiles under Make.")
  return()
endif()
cmake_policy(VERSION 3.20...3.25)

if(NOT CMAKE_C_COMPILER_LOADED)
  enable_language(C)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/Environment.cmake")

function(cutlass_dsl_add_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "TVM_FFI;NO_CACHE" "SPEC;NAME;OUT;JOBS;RUNTIME;HOST;RUNTIME_WHEEL;CC" "ARCHS;DEPENDS")
  set(call "cutlass_dsl_add_library(${target})")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${call}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_SPEC)
    message(FATAL_ERROR "${call}: name the spec file after SPEC.")
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME "${target}")
  endif()
  if(NOT DEFINED arg_OUT)
    set(arg_OUT "${target}.kernels")
  endif()
  if(NOT DEFINED arg_HOST AND CMAKE_CROSSCOMPILING)
    set(arg_HOST "${CMAKE_SYSTEM_PROCESSOR}")
  endif()
  if(NOT DEFINED arg_CC)
    _cutlass_dsl_c_compiler(arg_CC)
  endif()
  string(TOLOWER "${arg_RUNTIME}" arg_RUNTIME)
  string(STRIP "${arg_RUNTIME}" arg_RUNTIME)
  if(NOT arg_NAME MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
    message(FATAL_ERROR "${call}: '${arg_NAME}' is not a C name. Give one after NAME.")
  elseif(NOT arg_RUNTIME MATCHES "^(static|shared|preloaded|)$")
    message(FATAL_ERROR "${call}: RUNTIME is static, shared or preloaded, not '${arg_RUNTIME}'.")
  endif()
  _cutlass_dsl_archs(archs "${call}" ${arg_ARCHS})
  get_filename_component(spec "${arg_SPEC}" ABSOLUTE)
  get_filename_component(out "${arg_OUT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")

  set(options "")
  foreach(keyword IN ITEMS JOBS RUNTIME HOST RUNTIME_WHEEL CC TVM_FFI NO_CACHE)
    string(TOLOWER "--${keyword}" option)
    string(REPLACE "_" "-" option "${option}")
    if(keyword MATCHES "TVM_FFI|NO_CACHE")
      if(arg_${keyword})
        list(APPEND options "${option}")
      endif()
    elseif(NOT "${arg_${keyword}}" STREQUAL "")
      list(APPEND options "${option}" "${arg_${keyword}}")
    endif()
  endforeach()
  _cutlass_dsl_python(python)
  _cutlass_dsl_query_install("${python}" "${arg_TVM_FFI}" oldest_cuda shared_runtime tvm_ffi_include tvm_ffi_library)
  if(arg_RUNTIME MATCHES "shared|preloaded")
    find_package(CUDAToolkit QUIET) # For the program's own CUDA calls and headers.
  else()
    _cutlass_dsl_require_toolkit("${call}" "${oldest_cuda}")
  endif()
  if(CUDAToolkit_BIN_DIR) # The build takes CUDA's headers and runtime from the project's toolkit.
    list(PREPEND python "${CMAKE_COMMAND}" -E env "CUDA_HOME=${CUDAToolkit_BIN_DIR}/..")
  endif()

  set(archive "${out}/lib${arg_NAME}.a")
  set(header "${out}/${arg_NAME}.h")
  set(own "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir")
  add_custom_command(
    OUTPUT "${archive}" "${out}/lib${arg_NAME}.so"
    BYPRODUCTS "${header}" # Not an OUTPUT: an unchanged header keeps its old time, and would look out of date.
    COMMAND ${python} -m cutlass_dsl_fixed build "${spec}" --name "${arg_NAME}" --arch "${archs}" -o "${out}"
      --depfile "${own}/kernels.d" --depfile-for cmake ${options}
    # For Make, CMake adds each depfile to the earlier ones here, so a deleted module would cause builds for ever.
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${own}/compiler_depend.internal"
    DEPENDS "${spec}" ${arg_DEPENDS}
    DEPFILE "${own}/kernels.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Building the kernels of ${target} for ${archs}"
    VERBATIM)

  # CMake can install only a library that it makes itself, so it is given each built archive as an object.
  # Kept apart, the runtime is linked once however many such libraries a program has.
  separate_arguments(compiler UNIX_COMMAND "${arg_CC}")
  if(EXISTS "${arg_CC}")
    set(compiler "${arg_CC}")
  endif()
  set(members "lib${arg_NAME}")
  if(NOT arg_RUNTIME MATCHES "shared|preloaded")
    list(APPEND members libcuda_dialect_runtime_static)
  endif()
  set(objects "")
  foreach(member IN LISTS members)
    list(APPEND objects "${own}/${member}.o")
    add_custom_command(OUTPUT "${own}/${member}.o" DEPENDS "${archive}" COMMENT "Merging ${member}.a" VERBATIM
      COMMAND ${compiler} -r -nostdlib -Wl,-z,noexecstack,--whole-archive "${out}/${member}.a" -o "${own}/${member}.o")
  endforeach()

  add_library(${target} STATIC ${objects} "${header}")
  add_library(${target}::${target} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    LINKER_LANGUAGE C OUTPUT_NAME "${arg_NAME}" PUBLIC_HEADER "${header}" CUTLASS_DSL_FOLDER "${out}")
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${out}>" "$<INSTALL_INTERFACE:include>")

  set(shared ${target}::${target}_shared)
  add_library(${shared} SHARED IMPORTED GLOBAL)
  add_dependencies(${shared} ${target})
  file(MAKE_DIRECTORY "${out}")
  set_target_properties(${shared} PROPERTIES IMPORTED_LOCATION "${out}/lib${arg_NAME}.so"
    IMPORTED_SONAME "lib${arg_NAME}.so" INTERFACE_INCLUDE_DIRECTORIES "${out}")

  if(arg_RUNTIME MATCHES "shared|preloaded")
    if(CUTE_DSL_RUNTIME_LIBRARY)
      set(shared_runtime "${CUTE_DSL_RUNTIME_LIBRARY}")
    endif()
    target_link_libraries(${target} INTERFACE "${shared_runtime}")
    target_link_libraries(${shared} INTERFACE "${shared_runtime}")
    # A program's run path serves only what it links itself, so the linker must not drop the runtime as unused.
    target_link_options(${shared} INTERFACE "LINKER:--push-state,--no-as-needed,${shared_runtime},--pop-state")
  endif()
  if(TARGET CUDA::cudart_static)
    target_link_libraries(${target} INTERFACE CUDA::cudart_static)
    target_link_libraries(${shared} INTERFACE $<TARGET_NAME_IF_EXISTS:CUDA::cudart>)
  endif()
  target_link_libraries(${target} INTERFACE dl rt pthread m)
  if(arg_TVM_FFI)
    foreach(each IN ITEMS ${target} ${shared})
      target_include_directories(${each} INTERFACE "$<BUILD_INTERFACE:${tvm_ffi_include}>")
      target_link_libraries(${each} INTERFACE "${tvm_ffi_library}")
    endforeach()
  endif()
endfunction()
