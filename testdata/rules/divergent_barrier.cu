#include "common.cuh"
#include <cooperative_groups.h>
#include <cub/block/block_reduce.cuh>

__global__ void insideBranch(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[threadIdx.x];
    for (int step = blockDim.x / 2; step > 0; step >>= 1) {
        if (threadIdx.x < step) {
            s[threadIdx.x] += s[threadIdx.x + step];
            __syncthreads();  // WANT
        }
    }
}
__device__ void settle() { __syncthreads(); }
__global__ void inCallee(float* a) {
    if (threadIdx.x == 0) settle();  // WANT
}
__global__ void oddThreads(float* a) {
    auto block = cooperative_groups::this_thread_block();
    if (threadIdx.x % 2 == 0) block.sync();  // WANT
}
__global__ void earlyReturn(float* a, int n) {
    __shared__ float s[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;  // WANT
    s[threadIdx.x] = a[i];
    __syncthreads();
    a[i] = s[255 - threadIdx.x];
}
__global__ void byData(float* a) {
    if (a[threadIdx.x] > 0) __syncthreads();  // WANT
}

__global__ void perBlock(float* a, int rows) {
    if (blockIdx.x >= rows) return;
    for (int i = 0; i < rows; ++i) __syncthreads();
    if (a[blockIdx.x] > 0) __syncthreads();
}
__global__ void wholeBlocks(float* a, int n) {
    if (blockIdx.x * blockDim.x + threadIdx.x >= n) return;
    __syncthreads();
}
__global__ void everyThread(float* a) {
    if (threadIdx.x < 256) __syncthreads();
    for (int i = threadIdx.x; i < 1024; i += blockDim.x) __syncthreads();
}
__global__ void afterBranch(float* a) {
    __shared__ int again;
    do {
        if (threadIdx.x == 0) again = a[0]-- > 0;
        __syncthreads();
    } while (again);
}
void launches(float* a, int n) {
    earlyReturn<<<CEIL_DIV(n, 256), 256>>>(a, n);
    wholeBlocks<<<4, 256>>>(a, 1024);
    everyThread<<<1, 256>>>(a);
}

__global__ void mayEndWithinABlock(float* a, int n) {
    __shared__ float s[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;  // WANT
    s[threadIdx.x] = a[i];
    __syncthreads();
    a[i] = s[255 - threadIdx.x];
}
__global__ void sharesNothing(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;  // WANT strict
    __syncthreads();
    a[i] = 0;
}
__global__ void dropsSpareThreads(float* a, int used) {
    __shared__ float s[256];
    if (threadIdx.x >= used) return;  // WANT strict
    s[threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    a[threadIdx.x] = s[used - 1 - threadIdx.x];
}
__global__ void afterAStore(int* p) {
    int a = p[0];
    p[0] = a + 1;
    if (p[0] != a && threadIdx.x < 5) __syncthreads();  // WANT
}
__global__ void halvedRoundingUp(float* a) {
    for (int active = 100; active > 1; active = (active + 1) / 2)
        if (threadIdx.x < active) __syncthreads();  // WANT
}
__global__ void byRow(float* a) {
    if (threadIdx.y < 8) __syncthreads();
    if (threadIdx.y * blockDim.x + threadIdx.x < 64) __syncthreads();  // WANT
}
void launchesOfKnownSize(float* a) {
    halvedRoundingUp<<<1, 128>>>(a);
    byRow<<<1, dim3(32, 8)>>>(a);
}

__global__ void withSlack(float* a, unsigned n) {
    __shared__ float s[256];
    if (blockIdx.x * 256 + threadIdx.x > n + blockDim.x) return;  // WANT hint
    s[threadIdx.x] = *a;
    __syncthreads();
    *a = s[255 - threadIdx.x];
}
__global__ void firstRowOnly(float* a) {
    if (threadIdx.y == 0) __syncthreads();  // WANT
}
void launchesOfOpenSize(float* a, unsigned n, const unsigned* blocks, int lanes, int threads) {
    withSlack<<<blocks[0], 256>>>(a, n);
    firstRowOnly<<<1, dim3(lanes, threads / lanes)>>>(a);
}

__global__ void warpsMeetOnBothSides(float* a) {
    if (threadIdx.y == 0) {
        a[threadIdx.x] = 0;
        __syncthreads();  // WANT strict
    } else {
        __syncthreads();
    }
}
__global__ void inAnUnevenLoop(float* a, int n) {
    __shared__ float s[256];
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        s[threadIdx.x] = a[i];
        __syncthreads();  // WANT
        a[i] = s[0];
        __syncthreads();
    }
}

struct Shape { int rows, columns; };
__global__ void underABoundInAField(float* a, Shape shape) {
    __shared__ float s[256];
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (column < shape.columns) {
        s[threadIdx.x] = a[column];
        __syncthreads();  // WANT
        a[column] = s[0];
    }
}
__global__ void aWarpForEachRow(float* a, int rows) {
    for (int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32; row < rows; row += gridDim.x * blockDim.x / 32) {
        a[row * 32 + threadIdx.x % 32] = 0;
        __syncthreads();  // WANT
    }
}
__global__ void upToARoundedCount(float* a, int n, int paddedCount) {
    for (int i = threadIdx.x; i < CEIL_DIV(n, blockDim.x) * blockDim.x; i += blockDim.x) __syncthreads();  // WANT strict
    for (int i = threadIdx.x; i < paddedCount; i += blockDim.x) __syncthreads();  // WANT strict
}
__global__ void tileByTile(float* a, int n) {
    for (int first = blockIdx.x * blockDim.x; first < n; first += gridDim.x * blockDim.x) __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i - threadIdx.x < n; i += gridDim.x * blockDim.x) __syncthreads();
}
struct Grid {
    static __device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }
    template <int Threads> static __device__ int place() { return blockIdx.x * Threads + threadIdx.x; }
};
__global__ void placedByAHelper(float* a, int n) {
    for (int i = Grid::place(); i < n; i += gridDim.x * blockDim.x) __syncthreads();  // WANT
}

using Reduce = cub::BlockReduce<float, 256>;
__global__ void reducesUnderABound(const float* a, float* sums, int n) {
    __shared__ Reduce::TempStorage storage;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    if (i < n) sum = Reduce(storage).Sum(a[i]);  // WANT
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
__global__ void reducesZeros(const float* a, float* sums, int n) {
    __shared__ Reduce::TempStorage storage;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = Reduce(storage).Sum(i < n ? a[i] : 0);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
__global__ void skipsARowByItsData(float* a, int passes) {
    for (int pass = 0; pass < passes; ++pass) {
        if (fabsf(a[threadIdx.y * passes + pass]) < 1e-6f) continue;
        __syncthreads();  // WANT
    }
}
__global__ void skipsByCommonData(float* a, int passes) {
    for (int pass = 0; pass < passes; ++pass) {
        if (fabsf(a[blockIdx.x * passes + pass]) < 1e-6f) continue;
        __syncthreads();
    }
}
__global__ void wholeRowsLeave(float* a, int rows) {
    __shared__ float s[8][32];
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= rows) return;  // WANT hint
    s[threadIdx.y][threadIdx.x] = a[row * 32 + threadIdx.x];
    __syncthreads();
    a[row * 32 + threadIdx.x] = s[threadIdx.y][31 - threadIdx.x];
}
__global__ void keepsItsSharedToItself(float* a, int n) {
    __shared__ float s[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;  // WANT hint
    s[threadIdx.x] = a[i];
    __syncthreads();
    a[i] = s[threadIdx.x] * 2;
}
__global__ void leavesByItsData(float* a) {
    __shared__ float s[256];
    if (a[threadIdx.x] < 0) return;  // WANT
    s[threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    a[threadIdx.x] = s[255 - threadIdx.x];
}
struct Publisher {
    int linear_tid, *slot;
    __device__ void publish(int value) {
        if (linear_tid == 0) {
            *slot = value;
            __syncthreads();  // WANT
        }
    }
};
__device__ void eachRoleHasItsBarrier(int warp_id, int* slot) {
    if (warp_id == 0) { slot[0] = 1; __syncthreads(); }  // WANT strict
    if (warp_id == 1) { slot[1] = 1; __syncthreads(); }  // WANT strict
}
__global__ void skipsTheLastTile(const float* in, float* o, int n) {
    __shared__ float tile[128];
    for (int base = 0; base < n; base += 128) {
        if (base + threadIdx.x >= n) continue;
        tile[threadIdx.x] = in[base + threadIdx.x];
        __syncthreads();  // WANT
        o[base + threadIdx.x] = tile[0];
        __syncthreads();
    }
}
__global__ void stepsByTheWholeBlock(const int* starts, float* o, int n) {
    for (int row = starts[blockIdx.x] + threadIdx.x; row - threadIdx.x < n; row += 128) {
        if (row < n) o[row] = 0;
        __syncthreads();
    }
}
__global__ void hasAScaleForEachBlock(const float* in, float* scales, int n) {
    __shared__ float largest;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
        if (threadIdx.x == 0) largest = in[i];
        __syncthreads();  // WANT strict
        if (threadIdx.x == 1) scales[i / 128] = largest;
        __syncthreads();
    }
}
__global__ void onlyKeepsPace(float* o, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
        o[i] = 0;
        __syncthreads();  // optional, for locality // WANT hint
    }
}
struct Stage {
    __device__ void finish() { __syncthreads(); }
};
struct Pipeline : Stage {
    __device__ void firstFewFinish() {
        if (threadIdx.x < 5) finish();  // WANT
    }
    __device__ void allFinish() { this->finish(); }
};
template <typename T> __device__ T shareFirst(T v, T* slot) { if (threadIdx.x == 0) *slot = v; __syncthreads(); return *slot; }
template <typename T> __device__ T shareFirst(T* v, T* slot) { if (threadIdx.x == 0) *slot = *v; __syncthreads(); return *slot; }
__global__ void eitherOverloadWaits(float* o, int n) {
    __shared__ float slot;
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) o[i] = shareFirst(o[i], &slot);  // WANT
}
__device__ void stepsFromAGivenPlace(float* sums, int n, int tid) {
    for (int i = tid; i < n; i += blockDim.x) {
        sums[i] = 1;
        __syncthreads();  // WANT
    }
}
__global__ void leavesBinsUncleared(const int* keys, int* counts, int n) {
    __shared__ int bins[16];
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i >= n) return;  // WANT
    if (threadIdx.x < 16) bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[keys[i]], 1);
    __syncthreads();
    if (threadIdx.x < 16) atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

__global__ void fillUntilFull(const int* sizes, int* total, int limit, int rounds) {
  for (int round = 0; round < rounds; round++) {
    if (*total > limit) break; // WANT
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(total, sizes[blockIdx.x * rounds + round]);
    __syncthreads();
  }
}

__global__ void fillOwnUntilFull(const int* sizes, int* totals, int limit, int rounds) {
  for (int round = 0; round < rounds; round++) {
    if (totals[blockIdx.x] > limit) break;
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(&totals[blockIdx.x], sizes[blockIdx.x * rounds + round]);
    __syncthreads();
  }
}

__global__ void iterateUntilSmall(const float* errors, float* residual, int rounds) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int round = 0; round < rounds && *residual < 1; round++) {
    grid.sync();
    if (threadIdx.x == 0) atomicAdd(residual, errors[blockIdx.x]);
    grid.sync();
  }
}

template <int DIGITS, int BLOCK_THREADS>
__global__ void reverseCounts(int* counts) {
  __shared__ int reversed[DIGITS], all[BLOCK_THREADS];
  __syncthreads();
  if (threadIdx.x < DIGITS) {
    reversed[threadIdx.x] = counts[threadIdx.x];
    __syncthreads(); // WANT
    counts[threadIdx.x] = reversed[DIGITS - 1 - threadIdx.x];
  }
  if (threadIdx.x < BLOCK_THREADS) {
    all[threadIdx.x] = counts[threadIdx.x];
    __syncthreads(); // WANT strict
    counts[threadIdx.x] = all[BLOCK_THREADS - 1 - threadIdx.x];
  }
}

__global__ void stopsAtItsOwnResidual(float* u, float least) {
    for (int pass = 0; pass < 100; pass++) {
        float residual = fabsf(u[threadIdx.x] * 0.5f - 1);
        if (residual < least) break;
        __syncthreads();  // WANT
    }
}
__global__ void stopsAtTheBlocksResidual(float* u, float least) {
    for (int pass = 0; pass < 100; pass++) {
        float residual = fabsf(u[blockIdx.x] * 0.5f - 1);
        if (residual < least) break;
        __syncthreads();
    }
}
__global__ void oneBlockWaitsForTheGrid(float* a) {
    if (blockIdx.x == 0) cooperative_groups::this_grid().sync();  // WANT
}
__global__ void spareBlocksMayLeave(float* a, int blocks) {
    if (blockIdx.x >= blocks) return;
    cooperative_groups::this_grid().sync();
}
__global__ void aColumnLeavesAsOne(const float* weights, float* a) {
    __shared__ float parts[32][2];
    if (weights[threadIdx.x] * 2 < 1) return;  // WANT strict
    parts[threadIdx.x][threadIdx.y] = a[threadIdx.y];
    __syncthreads();
    if (threadIdx.y == 0) a[2 + threadIdx.x] = parts[threadIdx.x][0] + parts[threadIdx.x][1];
}

__global__ void stopsWhenFound(const int* table, int* keys, int tiles) {
    __shared__ int tile[256];
    int key = keys[threadIdx.x];
    bool found = false;
    for (int t = 0; t < tiles && !found; t++) {
        tile[threadIdx.x] = table[t * 256 + threadIdx.x];
        __syncthreads();  // WANT
        for (int k = 0; k < 256; k++)
            if (tile[k] == key) found = true;
        __syncthreads();
    }
    keys[threadIdx.x] = found;
}
__global__ void stopsTogether(float* x) {
    __shared__ float sums[256];
    float own = x[threadIdx.x], total = 1;
    while (total > 0.01f) {
        sums[threadIdx.x] = own *= 0.5f;
        for (int d = 128; d > 0; d /= 2) {
            __syncthreads();
            float other = sums[threadIdx.x ^ d];
            __syncthreads();
            sums[threadIdx.x] += other;
        }
        total = sums[threadIdx.x];
    }
    x[threadIdx.x] = own;
}
__global__ void skipsTilesBehindIt(float* x, int tiles) {
    int row = blockIdx.x * 128 + threadIdx.x;
    for (int t = 0; t < tiles; t++) {
        if (t * 128 + 300 < row) continue;
        __syncthreads();  // WANT
        x[row] += t;
    }
}
void launchesSkips(float* x, int tiles) { skipsTilesBehindIt<<<tiles, 128>>>(x, tiles); }
