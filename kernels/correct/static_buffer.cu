// A buffer that is allocated before main and freed after it.
#include "common.cuh"

static struct Global {
    int* d_values = nullptr;
    Global() { CUDA_CHECK(cudaMalloc(&d_values, 32 * sizeof(int))); }
    ~Global() { (void)cudaFree(d_values); }
} global;

int main() {
    CUDA_CHECK(cudaMemset(global.d_values, 0, 32 * sizeof(int)));
    add_one<<<1, 32>>>(global.d_values, 32);
    CUDA_CHECK(cudaGetLastError());
    EXPECT(first_of(global.d_values) == 1);
}
