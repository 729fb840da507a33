#include "check.h"

__global__ void reverse(int* out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;  // FAULT
    out[threadIdx.x] = tile[63 - threadIdx.x];
}

int main() {
    int* d_out = nullptr;
    CUDA_CHECK(cudaMalloc(&d_out, 64 * sizeof(int)));
    reverse<<<1, 64>>>(d_out);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
    CUDA_CHECK(cudaFree(d_out));
}

// RUN: --sanitize all
