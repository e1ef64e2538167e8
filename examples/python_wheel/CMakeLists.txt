cmake_minimum_required(VERSION 3.20)
project(fast_kernels C)

# Every GPU from Ampere on: 80 also serves 8.6 and 8.9, and 100f the B200 and the B300.
set(archs 80 90a 100f 120)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND archs 87 110)  # Orin and Thor, which come only with Arm CPUs.
endif()
set(CMAKE_CUDA_ARCHITECTURES "${archs}" CACHE STRING "The GPUs to build for")
find_package(CutlassDslFixed REQUIRED)
# The library neither holds nor names a file of NVIDIA's. fast_kernels/_library.py loads their runtime first.
cutlass_dsl_add_library(kernels SPEC spec.py TVM_FFI RUNTIME preloaded)

get_target_property(folder kernels CUTLASS_DSL_FOLDER)
install(FILES "${folder}/libkernels.so" "${folder}/kernels.manifest.json" "${folder}/kernels.NOTICE.txt"
  DESTINATION fast_kernels)
