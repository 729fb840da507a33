// Fifty correct, heavy launches; with an argument, one faulty launch of that many blocks follows.
#include "check.h"

__global__ void multiply(const float* a, const float* b, float* c, int n) {
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    const int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n || col >= n) return;
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

__global__ void scatter(float* out, size_t offset) {
    out[offset + blockIdx.x * static_cast<size_t>(blockDim.x) + threadIdx.x] = 1;  // FAULT
}

int main(int argc, char** argv) {
    const int n = 2048;
    const size_t bytes = sizeof(float) * n * n;
    float *d_a = nullptr, *d_c = nullptr;
    CUDA_CHECK(cudaMalloc(&d_a, bytes));
    CUDA_CHECK(cudaMalloc(&d_c, bytes));
    CUDA_CHECK(cudaMemset(d_a, 0, bytes));
    for (int step = 0; step < 50; ++step) multiply<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(d_a, d_a, d_c, n);
    if (argc > 1) scatter<<<atoi(argv[1]), 256>>>(d_c, size_t{1} << 36);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
    CUDA_CHECK(cudaFree(d_a));
    CUDA_CHECK(cudaFree(d_c));
}

// RUN: -- 4096
