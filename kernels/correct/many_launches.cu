// Nothing but launches: the tracer's worst case.
#include "common.cuh"

int main() {
    const int launches = 200000;
    int* d_values = nullptr;
    CUDA_CHECK(cudaMalloc(&d_values, 32 * sizeof(int)));
    CUDA_CHECK(cudaMemset(d_values, 0, 32 * sizeof(int)));
    for (int i = 0; i < launches; ++i) add_one<<<1, 32>>>(d_values, 32);
    CUDA_CHECK(cudaGetLastError());
    EXPECT(first_of(d_values) == launches);
    CUDA_CHECK(cudaFree(d_values));
}

// RUN: --sanitize off
