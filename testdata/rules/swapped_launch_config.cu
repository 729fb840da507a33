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

#define RUN(kernel, blocks, threads, ...) kernel<<<blocks, threads>>>(__VA_ARGS__)
void byBothNames(float* p, int n, int rows, dim3 grid, dim3 block) {
    scale<<<block, grid>>>(p, n);  // WANT
    scale<<<grid, block>>>(p, n);
    int num_blocks = rows, num_threads = n;
    RUN(scale, num_threads, num_blocks, p, n);  // WANT
    RUN(scale, num_blocks, num_threads, p, n);
    scale<<<128, min((n + 255) / 256, 4096)>>>(p, n);  // WANT
    scale<<<128, min((n + 127) / 128, 1024)>>>(p, n);
    scale<<<128, (n + 3) / 4>>>(p, n);
}
void onlyNamesAreSwapped(float* p, int n) {
    dim3 block((n + 255) / 256), grid(256);
    scale<<<block, grid>>>(p, n);
}
