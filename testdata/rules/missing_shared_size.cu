#include "common.cuh"

extern __shared__ float pool[];
__device__ float* scratch() { return pool; }
__global__ void viaHelper(float* p) { scratch()[threadIdx.x] = p[0]; }
__global__ void cast(double* p) {
    extern __shared__ char raw[];
    double* tile = reinterpret_cast<double*>(raw);
    tile[threadIdx.x] = p[0];
}
template <bool Staged> __global__ void maybe(float* p) {
    extern __shared__ float tile[];
    if (Staged) tile[threadIdx.x] = p[0];
}
__global__ void fixedSize(float* p) {
    __shared__ float tile[32];
    tile[threadIdx.x] = p[0];
}

void launches(float* p, double* d) {
    viaHelper<<<1, 32>>>(p);  // WANT
    cast<<<1, 32, 0>>>(d);  // WANT
    maybe<true><<<1, 32>>>(p);  // WANT
    maybe<false><<<1, 32>>>(p);
    cast<<<1, 32, 256>>>(d);
    fixedSize<<<1, 32>>>(p);
}

struct Plain {
    struct Storage {};
    __device__ void operator()(float* p, Storage&) { p[0] = 1; }
};
template <class Operator> __global__ void generic(float* p) {
    extern __shared__ int base[];
    typename Operator::Storage* storage = reinterpret_cast<typename Operator::Storage*>(base);
    Operator op;
    op(p, *storage);
}
void needsNoStorage(float* p) { generic<Plain><<<1, 32>>>(p); }
