#include "common.cuh"

__global__ void wideIndex(char* a, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    if (i < n) a[i] = 0;
}
__global__ void castTooLate(char* a, int cols) {
    int row = blockIdx.x;
    a[(size_t)(row * cols) + threadIdx.x] = 0;  // WANT
}
__global__ void narrowIndex(char* a, int64_t n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT hint
    if (i < n) a[i] = 0;
}
__global__ void knownToWrap(char* a, int rows, int cols) {
    int row = blockIdx.x;
    a[row * cols + threadIdx.x] = 0;  // WANT
}
__global__ void allInt(char* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 0;
}
__global__ void castFirst(char* a, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 0;
}
__global__ void smallLaunch(char* a, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 0;
}
__global__ void alongY(char* a, size_t rows) {
    size_t y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y < rows) a[y] = 0;
}
void launches(char* a) {
    smallLaunch<<<CEIL_DIV(1000, 256), 256>>>(a, 1000);
    knownToWrap<<<100000, 256>>>(a, 100000, 50000);
}
__global__ void cutShort(char* a, size_t cols) {
    int at = blockIdx.x * cols + threadIdx.x;  // WANT hint
    a[at] = 0;
}
__global__ void startsALoop(char* a, size_t n) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (size_t)gridDim.x * blockDim.x) a[i] = 0;  // WANT hint
}
