// A kernel that waits for the host shows that launches stay asynchronous under the tracer.
#include "common.cuh"

__global__ void await_flag(volatile int* flag, int* seen) {
    const long long start = clock64();
    while (!*flag && clock64() - start < 6000000000) {
    }
    *seen = *flag;
}

int main() {
    int *flag = nullptr, *d_seen = nullptr;
    cudaStream_t stream;
    CUDA_CHECK(cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped));
    CUDA_CHECK(cudaMalloc(&d_seen, sizeof(int)));
    CUDA_CHECK(cudaStreamCreate(&stream));
    EXPECT(reinterpret_cast<size_t>(d_seen) % 256 == 0);
    *flag = 0;
    await_flag<<<1, 1, 0, stream>>>(flag, d_seen);
    CUDA_CHECK(cudaGetLastError());
    EXPECT(cudaStreamQuery(stream) == cudaErrorNotReady);
    *flag = 1;
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    }
    EXPECT(first_of(d_seen) == 1);
    CUDA_CHECK(cudaFree(d_seen));
    CUDA_CHECK(cudaFreeHost(flag));
}

// RUN: --sanitize off
