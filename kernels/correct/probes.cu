// Failures that the program expects and handles.
#include "common.cuh"

static bool fits(int threads, int* d_values) {
    add_one<<<1, threads>>>(d_values, 32);
    return cudaGetLastError() == cudaSuccess;
}

int main() {
    int* d_values = nullptr;
    size_t bytes = size_t{1} << 44;
    while (cudaMalloc(&d_values, bytes) == cudaErrorMemoryAllocation) bytes >>= 12;
    cudaGetLastError();

    const cudaError_t second = cudaSetDevice(99);
    if (second != cudaSuccess) {
        printf("no device 99 (%s), staying on this one\n", cudaGetErrorString(second));
        cudaGetLastError();
    }
    CUDA_CHECK(cudaMemset(d_values, 0, 32 * sizeof(int)));
    int threads = 4096;
    while (threads > 1 && !fits(threads, d_values)) threads /= 2;
    EXPECT(threads == 1024 && first_of(d_values) == 1);
    CUDA_CHECK(cudaFree(d_values));
}
