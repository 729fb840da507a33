#include "common.cuh"

void blocks(float* p) {
    scale<<<4, 100>>>(p, 400);  // WANT
    scale<<<4, dim3(10, 10)>>>(p, 400);  // WANT
    scale<<<4, dim3(8, 12)>>>(p, 384);
    scale<<<1, 1>>>(p, 1);
}
