// Runs demo_gemm on the current GPU and checks it against the CPU. Exits with 0, 1 if wrong, or the CUDA status.
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#include "demo.h"

static void check(int status, const char *step) {
    if (status == 0) return;
    std::printf("%s returned %d (%s)\n", step, status, cudaGetErrorName(static_cast<cudaError_t>(status)));
    std::exit(status);
}

template <class T> static T *allocate(int count) {
    T *memory;
    check(cudaMallocHost(&memory, count * sizeof(T)), "cudaMallocHost");
    return memory;
}

int main() {
    const int m = 256, n = 192, k = 320;
    __half *a = allocate<__half>(m * k), *b = allocate<__half>(n * k);
    float *c = allocate<float>(m * n);
    // Small integers, so that every sum is exact.
    for (int i = 0; i < m * k; ++i) a[i] = __float2half(std::rand() % 9 - 4);
    for (int i = 0; i < n * k; ++i) b[i] = __float2half(std::rand() % 9 - 4);

    demo_gemm_a_t a_arg = {a, {m, k}, {k}};
    demo_gemm_b_t b_arg = {b, {n, k}, {k}};
    demo_gemm_c_t c_arg = {c, {m, n}, {n}};
    check(demo_gemm(&a_arg, &b_arg, &c_arg, nullptr), "demo_gemm");
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");

    int right = 0;
    for (int row = 0; row < m; ++row)
        for (int column = 0; column < n; ++column) {
            float sum = 0;
            for (int i = 0; i < k; ++i) sum += __half2float(a[row * k + i]) * __half2float(b[column * k + i]);
            right += c[row * n + column] == sum;
        }
    std::printf("%d of %d numbers are right\n", right, m * n);
    return right != m * n;
}
