#include <cublas_v2.h>
#include "check.h"

int main() {
    const float one = 1;
    float* d_a = nullptr;
    cublasHandle_t handle;
    CUDA_CHECK(cudaMalloc(&d_a, 3 * 64 * sizeof(float)));
    cublasCreate(&handle);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, d_a, 4, d_a + 64, 8, &one, d_a + 128, 8);  // FAULT
    cublasDestroy(handle);
    CUDA_CHECK(cudaFree(d_a));
}

// RUN: --sanitize off
