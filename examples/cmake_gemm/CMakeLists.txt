cmake_minimum_required(VERSION 3.18)
project(gemm_example CXX)

find_package(demo REQUIRED HINTS "${CMAKE_CURRENT_SOURCE_DIR}/out")
add_executable(gemm main.cpp)
target_compile_features(gemm PRIVATE cxx_std_17)
target_link_libraries(gemm PRIVATE demo::demo)
