#include "common.cuh"

__global__ void strided(float* p, int n) { GRID_LOOP(i, n) p[i] = 0; }
__global__ void bare(float* p) { p[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
__global__ void image(float* p, int w, int h) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < w && y < h) p[y * w + x] = 0;
}

void guarded(float* p, int n) {
    scale<<<n / 256, 256>>>(p, n);  // WANT
}
void twoAxes(float* p) {
    const int w = 1920, h = 1080;
    dim3 block(32, 32);
    dim3 grid(w / block.x,
              h / block.y);  // WANT
    image<<<grid, block>>>(p, w, h);
}
void lateCast(float* p, int n) {
    int blocks = (int)std::ceil((float)(n / 128));  // WANT
    scale<<<blocks, 128>>>(p, n);
}
void fromUser(float* p, const char* text) {
    bare<<<atoi(text) / 256, 256>>>(p);  // WANT
}

void asserted(float* p, int n) {
    assert(n % 256 == 0);
    scale<<<n / 256, 256>>>(p, n);
}
void tailApart(float* p, int n) {
    int full = n / 256;
    scale<<<full, 256>>>(p, n);
    scale<<<1, 256>>>(p + full * 256, n - full * 256);
}
void others(float* p, int n, int rows) {
    strided<<<n / 256, 256>>>(p, n);
    bare<<<n / 256, 256>>>(p);
    scale<<<(1 << 20) / 256, 256>>>(p, 1 << 20);
    scale<<<rows * 512 / 256, 256>>>(p, rows * 512);
    scale<<<ceil(n / 256.0), 256>>>(p, n);
    scale<<<(n + 255) >> 8, 256>>>(p, n);
}
void bumped(float* p, int n) {
    int blocks = n / 256;
    if (blocks * 256 < n) ++blocks;
    scale<<<blocks, 256>>>(p, n);
}

__global__ void guardsAnother(float* p, const int* shifts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int k = i - shifts[i];
    if (k >= 0 && k < n) p[k] = 0;
}
void notSafeToRoundUp(float* p, const int* shifts, int n) {
    guardsAnother<<<n / 256, 256>>>(p, shifts, n);  // WANT
}
void computedFromInput(float* p, const char* width, const char* height) {
    bare<<<atoi(width) * atoi(height) / 256, 256>>>(p);  // WANT hint
}
template <int N> void fixedByTheBuild(float* p) {
    scale<<<N / 256, 256>>>(p, N);  // WANT strict
}

__global__ void rowPerWarp(float* p, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    if (row < rows) p[row * 32 + threadIdx.x % 32] = 0;
}
__global__ void wholeQuads(float4* p, int n) {
    if (blockIdx.x < n / 4) p[blockIdx.x] = make_float4(0, 0, 0, 0);
}
void byItemsOfABlock(float* p, float4* quads, int rows, int n) {
    rowPerWarp<<<rows / 8, 256>>>(p, rows);  // WANT
    rowPerWarp<<<(rows + 7) / 8, 256>>>(p, rows);
    wholeQuads<<<n / 4, 1>>>(quads, n);
}
