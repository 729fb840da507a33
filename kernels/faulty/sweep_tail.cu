#include "check.h"

__global__ void fill(float* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // FAULT
}

int main(int, char** argv) {
    const int n = atoi(argv[1]);
    if (n < 32) return 0;
    float* d_out = nullptr;
    CUDA_CHECK(cudaMalloc(&d_out, n * sizeof(float)));
    fill<<<(n + 31) / 32, 32>>>(d_out);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaFree(d_out));
}

// RUN: --sweep -- {n}
