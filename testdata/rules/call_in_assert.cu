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

#ifdef NDEBUG
#define DEBUG_CHECK(call) ((void)0)
#else
#define DEBUG_CHECK(call) CHECK(call)
#endif
void debugOnly(float* p) {
    DEBUG_CHECK(cudaMemset(p, 0, 4));  // WANT
    DEBUG_CHECK(cudaDeviceSynchronize());
}

#define REPEATS(call) do { if ((call) != cudaSuccess) assert((call) == cudaSuccess); } while (0)
void stillCalled(float* p) { REPEATS(cudaMemset(p, 0, 4)); }
