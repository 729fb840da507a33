#include <cstdio>

static cudaError_t reserve(float** buffer, size_t count) {
    return cudaMalloc(buffer, count * sizeof(float));  // FAULT
}

int main() {
    float* d_a = nullptr;
    if (reserve(&d_a, size_t{1} << 40) != cudaSuccess) return 3;
    return cudaFree(d_a);
}
