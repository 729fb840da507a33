#include "common.cuh"
#include <climits>

void fills(int* counts, float* scores, char* flags, float start) {
    CHECK(cudaMemset(counts, 1, 16));  // WANT
    CHECK(cudaMemset(counts, INT_MAX, 16));  // WANT
    CHECK(cudaMemsetAsync(scores, 1.0f, 16));  // WANT
    CHECK(cudaMemset(scores, start, 16));  // WANT
    CHECK(cudaMemset(counts, 0, 16));
    CHECK(cudaMemset(scores, 0.0f, 16));
    CHECK(cudaMemset(counts, -1, 16));
    CHECK(cudaMemset(counts, 0xFFFFFFFF, 16));
    CHECK(cudaMemset(counts, 0x3f, 16));
    CHECK(cudaMemset(flags, 1, 16));
}

void startsFarAway(float* distances, int* counts) {
    CHECK(cudaMemset(distances, 80, 16));  // WANT hint
    CHECK(cudaMemset(distances, 1, 16));  // WANT
    CHECK(cudaMemset(counts, 80, 16));  // WANT
}

struct Queue { int count; };
void startsCounter(int* counter, char* flags, const Queue& queue, int filler, int n) {
    CHECK(cudaMemset(counter, queue.count, sizeof(int)));  // WANT
    CHECK(cudaMemset(counter, filler, n * sizeof(int)));
    CHECK(cudaMemset(flags, queue.count, n));
}
void timesFills(int* data, int n) {
    for (int count = 0; count < 8; count++) CHECK(cudaMemset(data, count, n * sizeof(int)));
}
void patterns(float* poisoned, int* lowest) {
    CHECK(cudaMemset(poisoned, -1, 16));
    CHECK(cudaMemset(lowest, 128, 16));
    CHECK(cudaMemset(lowest, 0b10101010, 16));
}

void swapsValueAndSize(float* data, int n) {
    cudaMemset(data, n * sizeof(float), 0); // WANT
    cudaMemset(data, 0, 0);
}
