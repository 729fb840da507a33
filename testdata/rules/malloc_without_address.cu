#include "common.cuh"

struct Buffers { double* values; };
void wrong(Buffers* b, float* param) {
    int* counts;
    CHECK(cudaMalloc((void**)counts, 16));  // WANT
    CHECK(cudaMallocManaged(reinterpret_cast<void**>(b->values), 16));  // WANT
    CHECK(cudaMallocHost((void**)param, 16));  // WANT
    void* raw = nullptr;
    CHECK(cudaMalloc((void**)raw, 16));  // WANT
}
template <typename T> void generic(T* out) { CHECK(cudaMalloc((void**)out, 16)); }
void right(float** out, void* slot, float** table) {
    CHECK(cudaMalloc((void**)out, 16));
    CHECK(cudaMalloc((void**)slot, 16));
    CHECK(cudaMalloc(table + 1, 16));
    float* rows[2];
    CHECK(cudaMalloc((void**)rows, 16));
}
