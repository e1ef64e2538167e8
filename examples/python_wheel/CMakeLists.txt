cmake_minimum_required(VERSION 3.20)
project(fast_kernels C)

# Every GPU from Ampere on: 80 also serves 8.6 and 8.9, 100f the B200 and the B300, and 87 and 110 are Orin and Thor.
set(CMAKE_CUDA_ARCHITECTURES "80;87;90a;100f;110;120" CACHE STRING "The GPUs to build for")
find_package(CutlassDslFixed REQUIRED)
# The library neither holds nor names a file of NVIDIA's. fast_kernels/_library.py loads their runtime first.
cutlass_dsl_add_library(kernels SPEC spec.py TVM_FFI RUNTIME preloaded)

get_target_property(folder kernels CUTLASS_DSL_FOLDER)
install(FILES "${folder}/libkernels.so" "${folder}/kernels.manifest.json" "${folder}/kernels.NOTICE.txt"
  DESTINATION fast_kernels)
