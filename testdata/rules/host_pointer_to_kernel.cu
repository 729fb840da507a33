#include "common.cuh"
#include <array>
#include <memory>

struct View { float* data; int n; };
__global__ void byView(View v) { v.data[threadIdx.x] = 0; }
__global__ void counts(int* total) { atomicAdd(total, 1); }
__global__ void onlyCompares(float* p, float* out) { *out = p != nullptr; }
__device__ float resident[32];
__managed__ float unified[32];

void wrong(int n) {
    float stack[32], *heap = (float*)malloc(128), *fresh = new float[n];
    int total = 0;
    scale<<<1, 32>>>(stack, 32);  // WANT
    scale<<<1, 32>>>(heap + 1, 31);  // WANT
    counts<<<1, 32>>>(&total);  // WANT
    View view{fresh, n};
    byView<<<1, 32>>>(view);  // WANT
}
void right(float* unknown) {
    float *pinned, *registered = (float*)malloc(128), stack[4];
    CHECK(cudaMallocHost(&pinned, 128));
    CHECK(cudaHostRegister(registered, 128, 0));
    scale<<<1, 32>>>(pinned, 32);
    scale<<<1, 32>>>(registered, 32);
    scale<<<1, 32>>>(unknown, 32);
    scale<<<1, 32>>>(unified, 32);
    onlyCompares<<<1, 1>>>(stack, pinned);
}
void containers() {
    auto owned = std::make_unique<float[]>(32);
    std::array<float, 32> fixed;
    scale<<<1, 32>>>(owned.get(), 32);  // WANT
    scale<<<1, 32>>>(fixed.data(), 32);  // WANT
}
