#include "common.cuh"

#define ASSERT_OK(call) assert((call) == cudaSuccess)
#define SAFE(call) do { cudaError_t e = (call); assert(e == cudaSuccess); } while (0)

void calls(float** p) {
    assert(cudaMalloc(p, 4) == cudaSuccess);  // WANT
    assert(cudaSuccess == cudaMemset(*p, 0, 4) && "clear");  // WANT
    assert(!cudaDeviceSynchronize());  // WANT
    ASSERT_OK(cudaFree(*p));  // WANT
    SAFE(cudaMalloc(p, 4));
    assert(cudaGetLastError() == cudaSuccess);
}
