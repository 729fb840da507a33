#include "common.cuh"

void known(float** p) {
    const int n = 50000;
    CHECK(cudaMalloc(p, n * n * sizeof(float)));  // WANT
}
void narrowBytes(float** p) {
    int count = 1 << 30;
    int bytes = count * sizeof(float);  // WANT
    CHECK(cudaMalloc(p, bytes));
}
void unknown(float** p, int w, int h) {
    size_t bytes = w * h * sizeof(float);  // WANT hint
    CHECK(cudaMalloc(p, bytes));
}
static void small(float** p, int w, int h) { CHECK(cudaMalloc(p, w * h * sizeof(float))); }
void fits(float** p, int w, int h, size_t rows) {
    const int n = 40000;
    CHECK(cudaMalloc(p, n * n * sizeof(float)));
    CHECK(cudaMalloc(p, sizeof(float) * w * h));
    CHECK(cudaMalloc(p, rows * w * sizeof(float)));
    CHECK(cudaMalloc(p, w * sizeof(float)));
    small(p, 640, 480);
}
