#include "check.h"

__global__ void bump(int* p) {
    p[threadIdx.x] += 1;  // FAULT
}

int main() {
    int* d_a = nullptr;
    CUDA_CHECK(cudaMalloc(&d_a, 2 * sizeof(int)));
    bump<<<1, 2>>>(d_a);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
    CUDA_CHECK(cudaFree(d_a));
}

// RUN: --sanitize all
