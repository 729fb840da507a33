#include "common.cuh"

__global__ void stepsByOneBlock(float* a, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x) a[i] += 1;  // WANT
}
__global__ void addsForTimes(float* a, int n) {
    for (int i = blockIdx.x + blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[i] = 0;  // WANT
}
__global__ void stepsByTheBlocks(float* a, int n) {
    int i = threadIdx.x + blockIdx.x * blockDim.x;
    while (i < n) {  // WANT
        a[i] = 0;
        i += gridDim.x;
    }
}

__global__ void groupStepsByOneBlock(float* a, int n) {
    float* row = a + blockIdx.x / 4 * n;
    for (int i = blockIdx.x % 4 * blockDim.x + threadIdx.x; i < n; i += blockDim.x) row[i] += 1;  // WANT
}

__global__ void fourBlocksToARow(float* a, int n) {
    float* row = a + blockIdx.x / 4 * n;
    for (int i = blockIdx.x % 4 * blockDim.x + threadIdx.x; i < n; i += 4 * blockDim.x) row[i] += 1;
}
__global__ void someBlocksToARow(float* a, int n, int parts) {
    int row = blockIdx.x / parts, part = blockIdx.x - row * parts;
    for (int i = part * blockDim.x + threadIdx.x; i < n; i += parts * blockDim.x) a[row * n + i] += 1;
}
__global__ void eightBlocksToARow(float* a, int n) {
    for (int i = (blockIdx.x & 7) * blockDim.x + threadIdx.x; i < n; i += 8 * blockDim.x) a[(blockIdx.x >> 3) * n + i] += 1;
}
__global__ void usual(float* a, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[i] = 0;
}
__global__ void fourEach(float* a, int n) {
    for (int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x); i < n; i += 4 * gridDim.x * blockDim.x) a[i] = 0;
}
__global__ void blocksInterleaved(float* a, int n) {
    for (int i = threadIdx.x * gridDim.x + blockIdx.x; i < n; i += gridDim.x * blockDim.x) a[i] = 0;
}
__global__ void fromTheDiagonal(float* a, int n) {
    for (int j = blockIdx.x + threadIdx.x; j < n; j += blockDim.x) a[blockIdx.x * n + j] = 0;
}
__global__ void ownChunk(float* a, int chunk) {
    for (int i = blockIdx.x * chunk + threadIdx.x; i < (blockIdx.x + 1) * chunk; i += blockDim.x) a[i] = 0;
}
__global__ void forOneBlock(float* a, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x) a[i] = 0;
}
void launches(float* a, int n) { forOneBlock<<<1, 256>>>(a, n); }

#define OVER_GRID(i, n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)
__global__ void skipsByReturn(const int* label, float* out, int n) {
    OVER_GRID(i, n) {
        if (label[i] < 0) return;  // WANT
        out[i] = 1;
    }
}
__global__ void endsASearch(const int* label, int* found, int n) {
    OVER_GRID(i, n) {
        if (label[i] < 0) {
            *found = 1;
            return;
        }
    }
}
__global__ void endsByIndex(float* out, int n, int used) {
    OVER_GRID(i, n) {
        if (i >= used) return;
        out[i] = 1;
    }
}
__global__ void offsetsPileUp(const float* boxes, float* out, int n) {
    OVER_GRID(i, n) {
        boxes += i * 4;  // WANT
        out[i] = boxes[0];
    }
}
__global__ void pointerKeepsStep(const float* boxes, float* out, int n) {
    boxes += (blockIdx.x * blockDim.x + threadIdx.x) * 4;
    OVER_GRID(i, n) {
        out[i] = boxes[0];
        boxes += blockDim.x * gridDim.x * 4;
    }
}
__global__ void stepsByOne(float* a, int n) {
    for (int i = threadIdx.x; i < n; i++) a[i] += 1;  // WANT
}
__global__ void warpsRepeat(float* a, int n) {
    for (int base = threadIdx.x / 32 * 32; base < n; base += 32) a[base + threadIdx.x % 32] = 0;  // WANT hint
}
__global__ void triangle(float* a, int n) {
    for (int i = threadIdx.x; i < n; i++) a[threadIdx.x * n + i] = 0;
}
__global__ void stepsByItsBlock(float* a, int n) {
    for (int i = threadIdx.x; i < n; i += 128) a[i] += 1;
}
void overBlocks(float* a, int n) {
    stepsByOne<<<1, 128>>>(a, n);
    warpsRepeat<<<1, 128>>>(a, n);
    triangle<<<1, 128>>>(a, n);
    stepsByItsBlock<<<1, 128>>>(a, n);
}

__global__ void spinsOnASkip(const int* label, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    while (i < n) {
        if (label[i] < 0) continue;  // WANT
        out[i] = 1;
        i += blockDim.x * gridDim.x;
    }
}
__global__ void stepsBeforeASkip(const int* label, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    while (i < n) {
        if (label[i] < 0) {
            i += blockDim.x * gridDim.x;
            continue;
        }
        out[i] = 1;
        i += blockDim.x * gridDim.x;
    }
}
__global__ void fillsATileWithItsBorder(const float* in, float* out, int n) {
    __shared__ float tile[258];
    for (int t = threadIdx.x, i = blockIdx.x * blockDim.x + t; t < 258 && i < n; t += blockDim.x, i += blockDim.x) tile[t] = in[i];
    __syncthreads();
    out[blockIdx.x] = tile[257];
}

__global__ void timesTheGrid(float* a, int n) {
    int i = threadIdx.x + blockIdx.x * gridDim.x;  // WANT
    if (i < n) a[i] = 0;
}
__global__ void timesTheOtherAxis(float* a, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.x + threadIdx.y;  // WANT
    a[y * width + x] = 0;
}
__global__ void inASquareBlock(float* a, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.x + threadIdx.y;  // WANT strict
    a[y * width + x] = 0;
}
__global__ void diagonalAndTransposed(float* a) {
    int diagonal = threadIdx.x * blockDim.x + threadIdx.x, transposed = threadIdx.x * gridDim.x + blockIdx.x;
    a[transposed] = diagonal;
}
__global__ void stepsByASum(float* a, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x + blockDim.x) a[i] = 0;  // WANT
}
__device__ void stepsByTheOtherAxis(float* a, int n) {
    for (int y = blockIdx.y * blockDim.y + threadIdx.y; y < n; y += gridDim.x * blockDim.y) a[y] = 0;  // WANT
}
__global__ void forgetsItsBlock(float* a, int n) {
    for (int i = threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[i] = 0;  // WANT
}
__global__ void addsItsBlockLater(float* a, int n) {
    for (int i = threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[blockIdx.x * blockDim.x + i] = 0;
}
__global__ void forgetsItsCounter(float* a, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = first; i < n; i += gridDim.x * blockDim.x) a[first] = 0;  // WANT
}
__global__ void countsItsPasses(int* passes, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = first; i < n; i += gridDim.x * blockDim.x) passes[first] += 1;
}
void launchesImages(float* a, dim3 grid, int width) {
    timesTheOtherAxis<<<grid, dim3(32, 8)>>>(a, width);
    inASquareBlock<<<grid, dim3(16, 16)>>>(a, width);
}

__global__ void blocksStepByThreads(float* a, int rows) {
    for (int row = blockIdx.x; row < rows; row += blockDim.x) a[row * 256 + threadIdx.x] = 0;  // WANT
}
__global__ void threadsStepByBlocks(float* a, int width) {
    for (int x = threadIdx.x; x < width; x += gridDim.x) a[blockIdx.x * width + x] = 0;  // WANT
}
__global__ void rowsStepByColumns(float* a, int rows) {
    for (int y = threadIdx.y; y < rows; y += blockDim.x) a[y * 32 + threadIdx.x] = 0;  // WANT hint
}
__global__ void foursStepByOnes(float* a, int n) {
    for (int i = (blockIdx.x * blockDim.x + threadIdx.x) * 4; i < n; i += gridDim.x * blockDim.x) a[i] += a[i + 3];  // WANT
}
__global__ void warpsStepByThreads(float* a, int rows) {
    int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    for (int row = warp; row < rows; row += gridDim.x * blockDim.x) a[row * 32 + threadIdx.x % 32] = 0;  // WANT
}
__global__ void allStepAsTheyStart(float* a, int rows, int width) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    for (int row = blockIdx.x; row < rows; row += gridDim.x)
        for (int x = threadIdx.x; x < width; x += blockDim.x) a[row * width + x] = 0;
    for (int i = thread * 4; i < rows; i += threads * 4) a[i] = 1;
    for (int row = thread / 32; row < rows; row += threads / 32) a[row * 32 + thread % 32] = 2;
}
__global__ void addsItsPlaceLater(float* a, int n) {
    for (int first = 0; first < n; first += gridDim.x * blockDim.x) a[first + blockIdx.x * blockDim.x + threadIdx.x] = 0;
}

template <int Warps> __global__ void stepLacksWarps(float* a, int rows) {
    for (int row = blockIdx.x * Warps + threadIdx.x / 32; row < rows; row += gridDim.x) a[row] += 1;  // WANT
    for (int row = blockIdx.x * Warps + threadIdx.x / 32; row < rows; row += gridDim.x * Warps) a[row] += 1;
}
__global__ void warpsStepByBlock(float* a, int rows) {
    int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    for (int row = warp; row < rows; row += blockDim.x / 32) a[row] += 1;  // WANT
}
__global__ void leavesAtItsTilesEnd(float* a, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x) {
        if (i >= (blockIdx.x + 1) * blockDim.x) break;
        a[i] += 1;
    }
}
__global__ void segmentStepsByGrid(float* a, const int* starts) {
    for (int i = starts[blockIdx.x] + threadIdx.x; i < starts[blockIdx.x + 1]; i += gridDim.x) a[i] += 1;  // WANT
}
__global__ void scaledSlip(float* a, int n) {
    int first = (blockIdx.x * gridDim.x + threadIdx.x) * 2 + 1;  // WANT
    if (first < n) a[first] = 0;
}
__global__ void lacksBlockOffset(float* a, int n) {
    int i = threadIdx.x;  // WANT
    if (i < n) a[i] = 0;
}
__global__ void lacksBlockSize(float* a, int n) {
    int i = blockIdx.x + threadIdx.x;  // WANT
    if (i < n) a[i] = 0;
}
__global__ void slidingWindow(float* sums, const float* a, int n) {
    int i = blockIdx.x + threadIdx.x;
    if (i < n) atomicAdd(&sums[blockIdx.x], a[i]);
}
__global__ void inOneBlock(float* a, int n) {
    if (threadIdx.x < n) a[threadIdx.x] = 0;
}
__global__ void testsButIgnoresItsIndex(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[threadIdx.x] = 0;  // WANT
}
__global__ void repeatsAPattern(float* a, const float* pattern, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = pattern[threadIdx.x];
}
__global__ void hasAWarpForEachRow(float* a, int rows) {
    for (int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32; row < rows; row += gridDim.x * blockDim.x) a[row] = 0;  // WANT hint
}
void sharesOutAmongBlocks(float* a, float* sums, int n) {
    lacksBlockOffset<<<(n + 255) / 256, 256>>>(a, n);
    lacksBlockSize<<<(n + 255) / 256, 256>>>(a, n);
    slidingWindow<<<n, 32>>>(sums, a, n);
    inOneBlock<<<1, 256>>>(a, n);
    hasAWarpForEachRow<<<(n * 32 + 255) / 256, 256>>>(a, n);
}

__global__ void everyBlockCounts(const int* labels, int* bins, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(&bins[labels[i]], 1);  // WANT
}
__global__ void oneBlockCounts(const int* labels, int* bins, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(&bins[labels[i]], 1);
}
__global__ void eachBlockCountsItsBin(const int* labels, int* bins, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(&bins[blockIdx.x], labels[i]);
}
void countsLabels(const int* labels, int* bins, int n) {
    everyBlockCounts<<<CEIL_DIV(n, 128), 128>>>(labels, bins, n);
    oneBlockCounts<<<1, 128>>>(labels, bins, n);
    eachBlockCountsItsBin<<<CEIL_DIV(n, 128), 128>>>(labels, bins, n);
}

namespace passes {
__global__ void stepsByItsPlace(float* bins, int n) {
    for (int i = threadIdx.x; i < n; i += threadIdx.x) bins[i] = 0;  // WANT
}
__global__ void forgetsTheStep(float* rows, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    while (row < n) rows[row] = 0;  // WANT
}
__global__ void stepsAnotherCounter(float* cells, int width) {
    int at = (blockIdx.x * blockDim.x + threadIdx.x) * width;
    for (int column = 0; column < width; at++) cells[at] = column;  // WANT
}
__global__ void assignsTheStride(float* a, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i = gridDim.x * blockDim.x) a[i] = 0;  // WANT
}
__global__ void multiples(bool* sieve, int n) {
    for (int i = 2 * (threadIdx.x + 2); i < n; i += threadIdx.x + 2) sieve[i] = true;
}
__device__ void advance(int& i) { i += gridDim.x * blockDim.x; }
__device__ volatile int turn;
__global__ void leavesInOtherWays(int* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    while (turn < blockIdx.x) {}
    while (i < n) {
        if (atomicCAS(a + i, 0, 1) == 0) break;
    }
    while (i < n) advance(i);
}
__global__ void wholePasses(float* a, int n) {
    for (int pass = 0; pass < n / blockDim.x; pass++) {  // WANT
        int i = pass * blockDim.x + threadIdx.x;
        if (i < n) a[i] = 0;
    }
}
__global__ void givenWholePasses(float* a, int n, int passes) {
    for (int pass = 0; pass < passes; pass++) {  // WANT
        int i = pass * 128 + threadIdx.x;
        if (i < n) a[i] = 0;
    }
}
__global__ void givenAllPasses(float* a, int n, int passes) {
    for (int pass = 0; pass < passes; pass++) {
        int i = pass * 128 + threadIdx.x;
        if (i < n) a[i] = 0;
    }
}
__global__ void wholePassesAndRest(float* a, int n) {
    for (int pass = 0; pass < n / blockDim.x; pass++) {
        int i = pass * blockDim.x + threadIdx.x;
        if (i < n) a[i] = 0;
    }
    if (threadIdx.x < n % blockDim.x) a[n - 1 - threadIdx.x] = 0;
}
void run(float* a, int n) { givenWholePasses<<<1, 128>>>(a, n, n / 128); }
void runAll(float* a, int n) { givenAllPasses<<<1, 128>>>(a, n, (n + 127) / 128); }
}  // namespace passes

__global__ void countsBlanksForEver(const char* text, int n, int* blanks, int* others) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    while (i < n) {
        char letter;
        letter = text[i];
        if (letter == ' ') {
            atomicAdd(blanks, 1);
            continue;  // WANT
        }
        atomicAdd(others, 1);
        i += gridDim.x * blockDim.x;
    }
}
__global__ void triesTheLockAgain(int* locks, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    while (i < n) {
        if (atomicCAS(&locks[i], 0, 1) != 0) continue;
        i += gridDim.x * blockDim.x;
    }
}

// The thread's first index stands where the counter belongs.
__global__ void readsFirstAgain(const float* a, const float* b, float* sum, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = first; i < n; i += gridDim.x * blockDim.x) sum[i] = a[i] + b[first];  // WANT
}
__global__ void writesFirstAgain(const float* x, float* y, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = first; i < n; i += gridDim.x * blockDim.x) y[first] = 2 * x[i] + y[i];  // WANT
}
__global__ void keepsItsOwn(const float* x, const int* seeds, float* sums, int* found, float* out, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = first; i < n; i += gridDim.x * blockDim.x) {
        sums[first] += x[i];
        if (x[i] < 0) found[first] = i;
        out[i] = x[i] * seeds[first];
    }
}

// A block has a row to itself.
__global__ void rowByGridsStride(float* m, int cols, int pitch) {
    for (int c = threadIdx.x; c < cols; c += blockDim.x * gridDim.x) m[blockIdx.x * pitch + c] = 0;  // WANT
}
__global__ void offsetAddedLater(float* a, int n) {
    int base = blockIdx.x * blockDim.x;
    for (int i = threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        if (base + i < n) a[base + i] = 0;
}
__global__ void sumsFirstOfRow(const float* m, float* total, int cols) {
    const float* row = m + blockIdx.x * cols;
    float sum = 0;
    for (int c = threadIdx.x; c < cols; c += blockDim.x) sum += row[threadIdx.x];  // WANT
    atomicAdd(total, sum);
}
__global__ void weighsByPlace(const float* m, const float* weights, float* total, int cols) {
    for (int c = threadIdx.x; c < cols; c += blockDim.x) atomicAdd(total, m[blockIdx.x * cols + c] * weights[threadIdx.x]);
}

// The grid has a thread for each column.
__global__ void scalesColumns(float* m, const float* factors, int cells) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = column; i < cells; i += gridDim.x * blockDim.x) m[i] *= factors[column];
}
void startsByColumns(float* m, const float* factors, int rows, int cols) {
    scalesColumns<<<4, 128>>>(m, factors, rows * 512);
    scalesColumns<<<cols / 128, 128>>>(m, factors, rows * cols);
    readsFirstAgain<<<4, 128>>>(m, factors, m, rows * cols);
}

// The size of the block is not spelled blockDim.
template <int Threads> __global__ void rowByFixedStride(float* m, int cols) {
    for (int c = threadIdx.x; c < cols; c += Threads * gridDim.x) m[blockIdx.x * cols + c] = 0;  // WANT
}
__global__ void offsetByGivenWidth(float* a, int n, int width) {
    for (int i = threadIdx.x; i < n; i += width * gridDim.x) a[blockIdx.x * width + i] = 0;
}

__global__ void strikesOutMultiples(char* composite, int limit) {
    int prime = blockIdx.x * blockDim.x + threadIdx.x;
    if (prime < 2 || prime >= limit) return;
    for (long long j = 2LL * prime; j < limit; j += prime) composite[j] = 1;
}
__global__ void lastBlockTakesTheRest(float* a, int n) {
    if (blockIdx.x + 1 < gridDim.x) { a[blockIdx.x * blockDim.x + threadIdx.x] *= 2; return; }
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x) a[i] *= 2;
}
void leavesARest(float* a, int n) { lastBlockTakesTheRest<<<max(n / 256, 1), 256>>>(a, n); }
