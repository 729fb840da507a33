#include "common.cuh"

#define LAUNCHED(...) do { __VA_ARGS__; CHECK(cudaGetLastError()); } while (0)

void wrapped(float* p, int n) {
    CHECK(scale<<<1, 32>>>(p, n));  // WANT
    if (n) CHECK((scale<<<1, 32>>>(p, n)));  // WANT
    LAUNCHED(scale<<<1, 32>>>(p, n));
}
