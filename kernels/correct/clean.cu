#include "../faulty/check.h"

__global__ void fill(float* out, size_t n) {
    const size_t i = blockIdx.x * static_cast<size_t>(blockDim.x) + threadIdx.x;
    if (i < n) out[i] = 2.0f * i;
}

int main() {
    const size_t n = 611;
    float h_out[n];
    float* d_out = nullptr;
    CUDA_CHECK(cudaMalloc(&d_out, sizeof h_out));
    fill<<<(n + 255) / 256, 256>>>(d_out, n);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
    CUDA_CHECK(cudaMemcpy(h_out, d_out, sizeof h_out, cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaFree(d_out));
    printf("last = %g\n", h_out[n - 1]);
}
