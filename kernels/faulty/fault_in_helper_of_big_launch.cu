// A million threads fault, so the line comes from a core dump.
#include "check.h"

__device__ float look_up(const float* table, const int* keys, int i) {
    const int key = keys[i];
    return table[key] + 1;  // FAULT
}

__global__ void gather(const float* table, const int* keys, float* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = look_up(table, keys, i);
}

int main() {
    const int n = 1 << 20;
    int* d_keys = nullptr;
    float* d_out = nullptr;
    CUDA_CHECK(cudaMalloc(&d_keys, n * sizeof(int)));
    CUDA_CHECK(cudaMalloc(&d_out, n * sizeof(float)));
    CUDA_CHECK(cudaMemset(d_keys, 0, n * sizeof(int)));
    gather<<<n / 256, 256>>>(nullptr, d_keys, d_out);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
}
