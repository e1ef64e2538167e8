cmake_minimum_required(VERSION 3.20)
project(gemm_example C CXX)

# 100f serves the B200 and the B300, where 100a would serve only the B200.
set(CMAKE_CUDA_ARCHITECTURES "80;90a;100f;120" CACHE STRING "The GPUs to build for")
find_package(CutlassDslFixed REQUIRED)  # -DCutlassDslFixed_DIR="$(cutlass-dsl-fixed config --cmake-dir)"
cutlass_dsl_add_library(demo SPEC spec.py)

add_executable(gemm main.cpp)
target_compile_features(gemm PRIVATE cxx_std_17)
target_link_libraries(gemm PRIVATE demo::demo)
