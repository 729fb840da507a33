#include "common.cuh"

void names() {
    float *h_wrong, *d_right, *h_pinned;
    float* d_wrong = (float*)malloc(16);  // WANT
    float** d_rows = new float*[4];
    CHECK(cudaMalloc(&h_wrong, 16));  // WANT
    CHECK(cudaMalloc(&d_right, 16));
    CHECK(cudaMallocHost(&h_pinned, 16));
}
