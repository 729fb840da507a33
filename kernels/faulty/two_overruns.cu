#include "check.h"

__global__ void fill(float* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // FAULT
}

__global__ void count(int* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x;  // FAULT
}

int main() {
    float* d_a = nullptr;
    int* d_b = nullptr;
    CUDA_CHECK(cudaMalloc(&d_a, 1000 * sizeof(float)));
    CUDA_CHECK(cudaMalloc(&d_b, 500 * sizeof(int)));
    fill<<<4, 256>>>(d_a);
    count<<<2, 256>>>(d_b);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
}
