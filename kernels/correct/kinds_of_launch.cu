// Cooperative and extended launches and a launch from the device.
#include <cooperative_groups.h>
#include "common.cuh"

__global__ void together(int* values) {
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 0 && threadIdx.x == 0) values[0] += 1;
}

__global__ void parent(int* values) { add_one<<<1, 32>>>(values, 32); }

int main() {
    int* d_values = nullptr;
    CUDA_CHECK(cudaMalloc(&d_values, 32 * sizeof(int)));
    CUDA_CHECK(cudaMemset(d_values, 0, 32 * sizeof(int)));
    void* arguments[] = {&d_values};
    CUDA_CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(together), 2, 32, arguments));
    cudaLaunchConfig_t config = {};
    config.gridDim = 1;
    config.blockDim = 32;
    CUDA_CHECK(cudaLaunchKernelEx(&config, add_one, d_values, 32));
    parent<<<1, 1>>>(d_values);
    CUDA_CHECK(cudaGetLastError());
    EXPECT(first_of(d_values) == 3);
    CUDA_CHECK(cudaFree(d_values));
}
