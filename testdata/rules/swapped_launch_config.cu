#include "common.cuh"

void swapped(float* p, int n, int w, int h) {
    scale<<<256, (n + 255) / 256>>>(p, n);  // WANT
    dim3 block(16, 16), grid(CEIL_DIV(w, block.x), CEIL_DIV(h, block.y));
    scale<<<block, grid>>>(p, n);  // WANT
}
void byName(float* p, int n, int threadsPerBlock) {
    int numBlocks = (n - 1) / threadsPerBlock + 1;
    scale<<<threadsPerBlock, numBlocks>>>(p, n);  // WANT
}
void sharedAmongBlocks(float* p, int n) {
    const int numBlocks = 64;
    const int threads = CEIL_DIV(n, numBlocks);
    scale<<<numBlocks, threads>>>(p, n);
    scale<<<4, 1024 / 4>>>(p, 1024);
}
