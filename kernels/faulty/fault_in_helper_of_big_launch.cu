#include "check.h"
#include "inlined.cuh"

__global__ void gather(const float* in, float* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = load_next(in, i);
}

int main() {
    float* d_out = nullptr;
    CUDA_CHECK(cudaMalloc(&d_out, sizeof(float) << 22));
    gather<<<1 << 14, 256>>>(nullptr, d_out);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
}
