#include "check.h"

int main() {
    float* d_a = nullptr;
    CUDA_CHECK(cudaMalloc(&d_a, 4096));  // FAULT
}

// RUN: --sanitize all
