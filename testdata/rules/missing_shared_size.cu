#include "common.cuh"

extern __shared__ float pool[];
__device__ float* scratch() { return pool; }
__global__ void viaHelper(float* p) { scratch()[threadIdx.x] = p[0]; }
__global__ void cast(double* p) {
    extern __shared__ char raw[];
    double* tile = reinterpret_cast<double*>(raw);
    tile[threadIdx.x] = p[0];
}
template <bool Staged> __global__ void maybe(float* p) {
    extern __shared__ float tile[];
    if (Staged) tile[threadIdx.x] = p[0];
}
__global__ void fixedSize(float* p) {
    __shared__ float tile[32];
    tile[threadIdx.x] = p[0];
}

void launches(float* p, double* d) {
    viaHelper<<<1, 32>>>(p);  // WANT
    cast<<<1, 32, 0>>>(d);  // WANT
    maybe<true><<<1, 32>>>(p);  // WANT
    maybe<false><<<1, 32>>>(p);
    cast<<<1, 32, 256>>>(d);
    fixedSize<<<1, 32>>>(p);
}

struct Plain {
    struct Storage {};
    __device__ void operator()(float* p, Storage&) { p[0] = 1; }
};
template <class Operator> __global__ void generic(float* p) {
    extern __shared__ int base[];
    typename Operator::Storage* storage = reinterpret_cast<typename Operator::Storage*>(base);
    Operator op;
    op(p, *storage);
}
void needsNoStorage(float* p) { generic<Plain><<<1, 32>>>(p); }

template <typename Count> __global__ void tally(Count* totals, int bins) {
    extern __shared__ char storage[];
    Count* counts = reinterpret_cast<Count*>(storage);
    for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) counts[bin] = totals[bin];
}
__global__ void stageBytes(const char* text, int length) {
    extern __shared__ char staged[];
    for (int i = threadIdx.x; i < length; i += blockDim.x) staged[i] = text[i];
}
__global__ void stageWords(const int* words, int bytes) {
    extern __shared__ int stagedWords[];
    for (int i = threadIdx.x; i < bytes / 4; i += blockDim.x) stagedWords[i] = words[i];
}
__global__ void keepsSome(const float* p) {
    extern __shared__ float kept[];
    if (p[threadIdx.x] > 0) kept[threadIdx.x] = 1;
}
void countsForBytes(int* totals, const char* text, float* p, double* d, int n, int threads) {
    tally<<<1, 64, n>>>(totals, n);  // WANT
    tally<<<1, 64, n * sizeof(int)>>>(totals, n);
    tally<<<1, 64, n * 4>>>(totals, n);
    cast<<<1, threads, threads>>>(d);  // WANT
    cast<<<1, threads, 8 * threads>>>(d);
    stageBytes<<<1, 64, n>>>(text, n);
    stageWords<<<1, 64, n>>>(totals, n);
    keepsSome<<<1, 64>>>(p);  // WANT
}

__global__ void stageTwice(const int* lengths, int num_rows, int header) {
    extern __shared__ int both[];
    both[lengths[threadIdx.x] + header] = num_rows;
}
void sumsOfCounts(int* lengths, int rows, int header) {
    stageTwice<<<1, 64, 2 * rows + 1>>>(lengths, rows, 0);  // WANT
    stageTwice<<<1, 64, 8 * rows + 4>>>(lengths, rows, 0);
    stageTwice<<<1, 64, header>>>(lengths, rows, header);
}

template <int Width> __device__ float sumOfBlock(float value, float* partial) {
    partial[threadIdx.x] = value;
    __syncthreads();
    return partial[0];
}
template <typename T> __device__ T sumOfBlock(T value, T* partial) {
    partial[threadIdx.x] = value;
    __syncthreads();
    return partial[0];
}
__global__ void handsItsArrayOn(float* data) {
    extern __shared__ float partials[];
    data[threadIdx.x] = sumOfBlock<32>(data[threadIdx.x], partials);
}
void launchesReduction(float* data) {
    handsItsArrayOn<<<1, 32>>>(data);  // WANT
    handsItsArrayOn<<<1, 32, 32 * sizeof(float)>>>(data);
}
