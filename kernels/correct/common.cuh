// What the programs in this folder share.
#pragma once
#include "../faulty/check.h"

// Ends the program unless a condition holds.
#define EXPECT(condition)                                  \
    do {                                                   \
        if (!(condition)) {                                \
            fprintf(stderr, "not so: %s\n", #condition);   \
            exit(EXIT_FAILURE);                            \
        }                                                  \
    } while (0)

static __global__ void add_one(int* values, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] += 1;
}

inline int first_of(const int* d_values) {
    int first = 0;
    CUDA_CHECK(cudaMemcpy(&first, d_values, sizeof first, cudaMemcpyDeviceToHost));
    return first;
}
