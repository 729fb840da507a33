#include "check.h"

__global__ void stage(float* out, int stride) {
    __shared__ float tile[32];
    tile[threadIdx.x * stride] = 1;  // FAULT
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
    float* d_out = nullptr;
    CUDA_CHECK(cudaMalloc(&d_out, 32 * sizeof(float)));
    stage<<<1, 32>>>(d_out, 4000);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
}
