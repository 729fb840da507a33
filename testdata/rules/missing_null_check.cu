#include "common.cuh"

__global__ void forgetsOnOnePath(float* data, int* flags) {
    if (data[threadIdx.x] < 0) {
        flags[threadIdx.x] = 0;  // WANT
        return;
    }
    if (flags != nullptr) flags[threadIdx.x] = 1;
}
template <bool Clears> __global__ void amidOtherTests(float* sums, int* counts) {
    if (Clears) {
        if (sums) sums[threadIdx.x] = 0;
        counts[threadIdx.x] = 0;  // WANT
        return;
    }
    if (counts) counts[threadIdx.x] += 1;
}
__global__ void leftOverTest(float* scores) {
    float score = scores[threadIdx.x];  // WANT hint
    if (scores) scores[threadIdx.x] = score * 2;
}

template <bool Gathers> __global__ void aFlagSaysTheSame(float* out, const int* rows) {
    if (Gathers) out[rows[threadIdx.x]] = 1;
    else out[rows ? rows[0] : 0] = 0;
}
__global__ void returnsWithoutIt(float* out) {
    if (!out) return;
    out[threadIdx.x] = 0;
    out[threadIdx.x + 32] = 0;
}
__global__ void onlyAsserts(float* out) {
    out[0] = 1;
    assert(out);
    out[1] = 1;
}
__global__ void testsAnotherPointer(float* out, const float* in) {
    const float* left = threadIdx.x > 0 ? in + threadIdx.x - 1 : nullptr;
    out[threadIdx.x] = left ? *left : 0;
    out[threadIdx.x] += in[threadIdx.x];
}
