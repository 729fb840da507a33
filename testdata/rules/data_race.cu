#include "common.cuh"
#include <library.cuh>
#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>

__global__ void oneCell(const float* values, float* sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[0] += values[i];  // WANT
}
__global__ void oneThreadOfEachBlock(const float* values, float* sum) {
    if (threadIdx.x == 0) *sum += values[blockIdx.x];  // WANT
}
__global__ void sharedCounter(int* out) {
    __shared__ int count;
    count++;  // WANT
    __syncthreads();
    out[threadIdx.x] = count;
}
__global__ void wholeRowToOneCell(const float* matrix, float* sums, int width) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    sums[row] += matrix[row * width + column];  // WANT
}
__global__ void histogram(const unsigned char* pixels, unsigned* bins) {
    bins[pixels[blockIdx.x * blockDim.x + threadIdx.x]]++;  // WANT
}
__global__ void stencilInPlace(float* heat, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n - 1) heat[i] = heat[i - 1] + heat[i + 1];  // WANT
}

__global__ void ownElement(float* data, const float* more, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] += more[i];
}
__global__ void ownRow(float* rows, int width) {
    for (int k = threadIdx.x; k < width; k += blockDim.x) rows[blockIdx.x * width + k] += 1;
}
__global__ void forOneThread(float* sum, const float* values, int n) {
    for (int k = 0; k < n; ++k) *sum += values[k];
}
__global__ void forOneBlock(float* data) { data[threadIdx.x] += 1; }
__global__ void scatter(float* out, const int* places) { out[places[threadIdx.x]] += 1; }
__global__ void winner(int* wins, const int* scores, int best) {
    if (scores[threadIdx.x] == best) *wins += 1;
}
__global__ void oneWarpAtATime(float* out) {
    __shared__ float lanes[32];
    for (int warp = 0; warp < 8; ++warp) {
        if (threadIdx.x / 32 == warp) lanes[threadIdx.x % 32] += 1;
        __syncthreads();
    }
    *out = lanes[0];
}
__global__ void underALock(float* sum, int* lock, const float* values) {
    if (threadIdx.x > 0) return;
    while (atomicCAS(lock, 0, 1) != 0) {}
    *sum += values[blockIdx.x];
    atomicExch(lock, 0);
}
__global__ void redOnly(float* heat, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n - 1 && i % 2 == 0) heat[i] = heat[i - 1] + heat[i + 1];
}
__global__ void inOneBlock(float* heat) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float next = heat[i + 1];
    __syncthreads();
    heat[i] = next;
}
__global__ void perhapsOneRowOfBlocks(float* sums, const float* values) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.y == 0) sums[column] += values[blockIdx.y];
}
void launches(float* data, int blocks) {
    inOneBlock<<<1, 256>>>(data);
    forOneBlock<<<blocks, 256>>>(data);
}

__global__ void clearsThenAdds(const float* in, float* sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i == 0) *sum = 0;
    __syncthreads();
    if (i < n) atomicAdd(sum, in[i]);  // WANT
}
__global__ void clearsItsOwnSum(const float* in, float* sums) {
    if (threadIdx.x == 0) sums[blockIdx.x] = 0;
    __syncthreads();
    atomicAdd(&sums[blockIdx.x], in[blockIdx.x * blockDim.x + threadIdx.x]);
}
__global__ void sumsThenDivides(float* a, float* sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(sum, a[i]);
    __syncthreads();
    if (i < n) a[i] /= *sum;  // WANT
}
__global__ void sumsThenDividesInOneBlock(float* a, float* sum) {
    atomicAdd(sum, a[threadIdx.x]);
    __syncthreads();
    a[threadIdx.x] /= *sum;
}
__global__ void reversesInTwoParts(const float* in, float* spare, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) spare[i] = in[i];
    __syncthreads();
    if (i < n) out[i] = spare[n - 1 - i];  // WANT
}
__global__ void readsAPartialSum(const int* bin, float* sums, float* out) {
    int b = bin[threadIdx.x];
    atomicAdd(&sums[b], 1);
    out[threadIdx.x] = sums[b];  // WANT
}
__global__ void publishesItsTicket(const float* in, int* counter, int* count) {
    if (in[threadIdx.x] < 0) return;
    *count = atomicAdd(counter, 1) + 1;  // WANT
}
__global__ void lastPublishes(int* counter, int* count, int n) {
    int ticket = atomicAdd(counter, 1);
    if (ticket == n - 1) *count = ticket + 1;
}
__global__ void allStoreTheirOwn(const float* in, float* out) {
    out[blockIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];  // WANT
}
__global__ void allRaiseOneFlag(const float* in, int* flag) {
    if (in[threadIdx.x] < 0) *flag = 1;
}
void reverse(const float* in, float* spare, float* out, int n) { reversesInTwoParts<<<(n + 255) / 256, 256>>>(in, spare, out, n); }
__global__ void storesABlockSum(const float* in, float* out, float* spare) {
    using Reduce = cub::BlockReduce<float, 128>;
    __shared__ Reduce::TempStorage storage;
    float sum = Reduce(storage).Sum(in[threadIdx.x]);
    out[blockIdx.x] = sum / 128;  // WANT
    if (threadIdx.x == 0) spare[blockIdx.x] = sum;
}

__global__ void spelledOut(const float* in, float* sum) { sum[0] = sum[0] + in[threadIdx.x]; }  // WANT
__global__ void keepsTheGreatest(const int* in, int* greatest) {
    int value = in[blockIdx.x * blockDim.x + threadIdx.x];
    if (value > *greatest) *greatest = value;  // WANT
}
__global__ void keepsTheLeast(const int* in, int* least) { *least = min(*least, in[threadIdx.x]); }  // WANT
__global__ void keepsItsOwnGreatest(const int* in, int* greatest) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (in[i] > greatest[i]) greatest[i] = in[i];
}
__global__ void setsBits(const float* in, unsigned* words, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && in[i] > 0) words[i / 32] |= 1u << i % 32;  // WANT
}
__global__ void setsOneBit(const float* in, unsigned* errors) {
    if (in[threadIdx.x] < 0) *errors |= 4;
}
__global__ void countsMatches(const int* in, int* count, int key) {
    if (in[threadIdx.x] > key) ++*count;  // WANT
}
__global__ void startsItsSumAndAddsToIt(const float* in, float* sum) {
    if (threadIdx.x == 0) sum[blockIdx.x] = 0;
    for (int turn = 1; turn < 4; ++turn)
        if (threadIdx.x % 4 == turn) sum[blockIdx.x] += in[threadIdx.x];  // WANT
}

__global__ void eachStoresItsVerdict(const int* a, const int* b, bool* differs, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) *differs = a[i] != b[i];  // WANT
}
__global__ void storesOnlyTrue(const int* a, const int* b, bool* differs, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    bool mine = a[i] != b[i];
    if (mine) *differs = mine;
}

__global__ void atomicInItsBlockOnly(const int* in, int* total) {
    if (threadIdx.x == 0) atomicAdd_block(total, in[blockIdx.x]);  // WANT
}
__global__ void referenceOfBlockScope(const int* in, int* total) {
    cuda::atomic_ref<int, cuda::thread_scope_block> sum{*total};  // WANT
    sum.fetch_add(in[blockIdx.x]);
}
__global__ void oneTotalForEachBlock(const int* in, int* totals) { atomicAdd_block(totals + blockIdx.x, in[threadIdx.x]); }
__global__ void aloneInItsGrid(const int* in, int* total) { atomicAdd_block(total, in[blockIdx.x + threadIdx.x]); }

__global__ void batchIgnoresItsTile(float* const* matrices, const float* x) {
    float* matrix = matrices[blockIdx.x];
    matrix[threadIdx.x] += x[blockIdx.y];  // WANT
}
__global__ void batchKeepsToItsTile(float* const* matrices, const float* x) {
    float* matrix = matrices[blockIdx.x];
    matrix[blockIdx.y * 64 + threadIdx.x] += x[blockIdx.y];
}
void launchesBatches(float* const* matrices, const float* x, const int* in, int* total, int batch) {
    aloneInItsGrid<<<1, 256>>>(in, total);
    batchIgnoresItsTile<<<dim3(batch, 4), 64>>>(matrices, x);
    batchKeepsToItsTile<<<dim3(batch, 4), 64>>>(matrices, x);
}

__global__ void advancesTheStep(float* weights, int* step, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) weights[i] /= *step;
    if (i == 0) *step += 1;  // WANT
}
__global__ void advancesItsOwnStep(float* weights, int* steps) {
    int step = steps[blockIdx.x];
    weights[blockIdx.x * blockDim.x + threadIdx.x] /= step;
    __syncthreads();
    if (threadIdx.x == 0) steps[blockIdx.x] = step + 1;
}
__global__ void dividesByTheFirst(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = a[i] / a[0];  // WANT
}
__global__ void dividesTheOthersByTheFirst(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n) a[i] = a[i] / a[0];
}
__global__ void stopsWhenDone(const float* in, int* done) {
    if (*done) return;
    if (blockIdx.x * blockDim.x + threadIdx.x == 5) *done = 1;
}
__global__ void readsBackTheLast(const int* in, int* out, int* last, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i] + 1;
    if (i == 0) *last = out[n - 1];  // WANT
}
__global__ void readsPastTheLast(const int* in, int* out, int* last, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i] + 1;
    if (i == 0) *last = out[n];
}
__global__ void marksLoadedRows(unsigned* words, const int* rows) {
    int row = rows[blockIdx.x * blockDim.x + threadIdx.x];
    words[row >> 5] |= 1u << (row & 31);  // WANT
}
__global__ void sumsColumns(float* sums, const float* in, int rows, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, row = i / width;
    if (row < rows) sums[i % width] += in[i];  // WANT
}
__global__ void sumsTheFirstRow(float* sums, const float* in, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, row = i / width;
    if (row == 0) sums[i % width] += in[i];
}

__global__ void foldsOneRow(float* sums) {
    extern __shared__ float bins[];
    bins[threadIdx.y * 128 + threadIdx.x] = 1;
    __syncthreads();
    for (int i = threadIdx.x; i < 64; i += blockDim.x) bins[i] += bins[i + 64];
    __syncthreads();
    sums[(blockIdx.x * blockDim.y + threadIdx.y) * 128 + threadIdx.x] = bins[threadIdx.x];
}
void logsItsLaunch(float* sums) {
    dim3 block(16, 8);
    block = dim3(128, 1);
    LOG_DEBUG("block {}", block);
    foldsOneRow<<<4, block, 512>>>(sums);
}

__global__ void fillsSharedBins(const int* keys, const float* weights, float* out, int n) {
    __shared__ float bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) bins[keys[i]] += weights[i];  // WANT
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x];
}

// The columns of one row differ, and a barrier parts the rows.
__global__ void addsSparseRows(const int* starts, const int* columns, const float* values, float* out, int rows) {
    __shared__ float dense[256];
    dense[threadIdx.x] = 0;
    for (int row = 0; row < rows; row++) {
        __syncthreads();
        for (int i = starts[row] + threadIdx.x; i < starts[row + 1]; i += blockDim.x) dense[columns[i]] += values[i];
    }
    __syncthreads();
    out[threadIdx.x] = dense[threadIdx.x];
}

__global__ void spreadsToBothEnds(const int* from, const int* to, const float* flow, float* load) {
    int edge = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&load[from[edge]], flow[edge]);
    load[to[edge]] += flow[edge];  // WANT
}

__global__ void spreadsAtomicallyIfShared(const int* to, const float* flow, float* load, bool isShared) {
    int edge = blockIdx.x * blockDim.x + threadIdx.x;
    if (isShared) atomicAdd(&load[to[edge]], flow[edge]);
    else load[to[edge]] += flow[edge];
}

template <class Visitor>
__global__ void addsAfterVisit(Visitor visitor, int* visited) {
    visitor.visit(blockIdx.x * blockDim.x + threadIdx.x, visited[1 + blockIdx.x]);
    if (threadIdx.x == 0) *visited += blockDim.x;  // WANT
}

template <class Mutex>
__global__ void addsUnderMutex(Mutex mutex, int* visited) {
    if (threadIdx.x == 0) {
        mutex.lock();
        *visited += blockIdx.x;
        mutex.unlock();
    }
}

__global__ void sumsInLastBlock(const float* in, float* partial, unsigned* done, float* total) {
    if (threadIdx.x != 0) return;
    partial[blockIdx.x] = in[blockIdx.x];
    if (atomicInc(done, gridDim.x) != gridDim.x - 1) return;  // WANT
    for (int block = 0; block < gridDim.x; block++) total[block] = partial[block];
}

__global__ void sumsInLastBlockAfterFence(const float* in, float* partial, unsigned* done, float* total) {
    if (threadIdx.x != 0) return;
    partial[blockIdx.x] = in[blockIdx.x];
    __threadfence();
    if (atomicInc(done, gridDim.x) != gridDim.x - 1) return;
    for (int block = 0; block < gridDim.x; block++) total[block] = partial[block];
}

__global__ void resetsInLastBlock(const float* in, float* partial, unsigned* done) {
    if (threadIdx.x != 0) return;
    partial[blockIdx.x] = in[blockIdx.x];
    if (atomicAdd(done, 1) == gridDim.x - 1) *done = 0;
}

// An atomic that only hands out places is no lock.
__global__ void compactAndMark(const int* keep, int* kept, int* count, unsigned char* marks, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    if (keep[i] != 0) {
      int place = atomicAdd(count, 1);
      kept[place] = i;
      marks[i / 8] |= 1 << (i % 8); // WANT
    }
  }
}

__global__ void readBinsAfterFence(const int* counts, int* bins, int* copies, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(&bins[i], counts[blockIdx.x * n + i]);
  __threadfence();
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) copies[blockIdx.x * n + i] = bins[i]; // WANT
}

__global__ void readBinsInLastBlock(const int* counts, int* bins, int* copies, unsigned* done, int n) {
  __shared__ bool isLast;
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(&bins[i], counts[blockIdx.x * n + i]);
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) isLast = atomicAdd(done, 1) == gridDim.x - 1;
  __syncthreads();
  if (!isLast) return;
  for (int i = threadIdx.x; i < n; i += blockDim.x) copies[i] = bins[i];
}

#include <curand_kernel.h>

__global__ void drawFromFirstState(curandState* states, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = curand_uniform(states); // WANT
}

__global__ void drawByThreadOfBlock(curandState* states, float* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = curand_uniform(&states[threadIdx.x]); // WANT
}

__global__ void drawFromOwnState(curandState* states, curandStateMtgp32* ofBlocks, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = curand_uniform(&states[i]) + curand_uniform(&ofBlocks[blockIdx.x]);
}

__global__ void drawOnceForBlock(curandState* states, float* out) {
  if (threadIdx.x == 0) out[blockIdx.x] = curand_normal(&states[blockIdx.x]);
}

__global__ void scaleByUnsharedSum(float* row) {
  __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
  float sum = cub::BlockReduce<float, 128>(storage).Sum(row[threadIdx.x]);
  float scale = 1 / fmaxf(sum, 1e-6f);
  row[threadIdx.x] = row[threadIdx.x] * scale; // WANT
}

__global__ void scaleBySharedSum(float* row) {
  __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
  __shared__ struct { float sum; } result;
  float sum = cub::BlockReduce<float, 128>(storage).Sum(row[threadIdx.x]);
  if (threadIdx.x == 0) result.sum = sum;
  __syncthreads();
  row[threadIdx.x] = row[threadIdx.x] / result.sum;
}

__global__ void scaleByShuffledSum(float* row) {
  __shared__ cub::BlockReduce<float, 32>::TempStorage storage;
  float sum = cub::BlockReduce<float, 32>(storage).Sum(row[threadIdx.x]);
  float all = __shfl_sync(0xffffffff, sum, 0);
  row[threadIdx.x] = row[threadIdx.x] / all;
}

__global__ void addsToTheNearest(const float* x, const float* marks, float* totals, int count) {
    float mine = x[blockIdx.x * blockDim.x + threadIdx.x], least = 1e30f;
    int nearest = -1;
    for (int m = 0; m < count; m++) {
        float distance = fabsf(mine - marks[m]);
        if (distance < least) least = distance, nearest = m;
    }
    totals[nearest] += mine;  // WANT
}
__global__ void addsToTheNearestOfItsRow(const float* x, const float* marks, float* totals, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, nearest = 0;
    for (int m = 1; m < count; m++)
        if (fabsf(x[i] - marks[m]) < fabsf(x[i] - marks[nearest])) nearest = m;
    totals[i * count + nearest] += x[i];
}
__global__ void depositsInCells(const float* x, const float* places, float* cells, float* own, float width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    cells[(int)(x[i] / width)] += 0.5f;  // WANT
    own[(int)places[i]] += 0.5f;
}
__global__ void keepsTheGreatestOfBlocks(const float* x, float* greatest, float* least, float* ofBlock) {
    __shared__ float top;
    if (threadIdx.x == 0) top = x[blockIdx.x];
    __syncthreads();
    if (threadIdx.x == 0 && top > *greatest) *greatest = top;  // WANT
    if (threadIdx.x == 0) *least = fminf(*least, top);  // WANT
    ofBlock[blockIdx.x] = fmaxf(ofBlock[blockIdx.x], top);
}
__global__ void sharesATemporary(const float* x, float* y) {
    __shared__ float scaled, first;
    scaled = 2 * x[threadIdx.x];  // WANT
    first = 2 * x[0];
    y[threadIdx.x] = scaled + first;
}
__global__ void addsItsSlice(const float* x, float* y, float* parts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    y[i] += x[blockIdx.y * n + i];  // WANT
    parts[blockIdx.y * n + i] += x[i];
}
__global__ void blursInto(const float* from, float* to, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n - 1) to[i] = from[i] + from[i + 1];  // WANT
}
__global__ void doublesInto(const float* from, float* to, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) to[i] = 2 * from[i];
}
__global__ void mirrorsAll(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = a[n - 1 - i];  // WANT
}
__global__ void mirrorsOneHalf(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n / 2) a[i] = a[n - 1 - i];
}
__global__ void averagesWithClamps(float* a, float* ring, float* own, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    a[i] = a[max(i - 1, 0)] + a[min(i + 1, n - 1)];  // WANT
    ring[i] = ring[(i + n - 1) % n];  // WANT
    own[i] = 2 * own[min(i, n - 1)];
}
__global__ void closesPaths(int* reach, int n) {
    int to = blockIdx.x * blockDim.x + threadIdx.x, from = blockIdx.y * blockDim.y + threadIdx.y;
    for (int via = 0; via < n; via++) {
        if (from < n && to < n && reach[from * n + via] > reach[from * n + to]) reach[from * n + to] = reach[via * n + to];  // WANT
        __syncthreads();
    }
}
__global__ void theHighestBlockGathers(const float* x, volatile float* parts, float* total) {
    if (threadIdx.x > 0) return;
    parts[blockIdx.x] = x[blockIdx.x];
    __threadfence();
    float sum = 0;
    if (blockIdx.x == gridDim.x - 1) {
        for (int b = 0; b < gridDim.x; b++) sum += parts[b];  // WANT
        *total = sum;
    }
}
void launchOnOneBuffer(float* a, float* b, float* c, int* reach, int n, int slices) {
    int blocks = (n + 63) / 64;
    addsItsSlice<<<dim3(blocks, slices), 64>>>(a, b, c, n);
    blursInto<<<blocks, 64>>>(a, a, n);
    mirrorsAll<<<blocks, 64>>>(a, n);
    mirrorsOneHalf<<<blocks, 64>>>(a, n);
    averagesWithClamps<<<blocks, 64>>>(a, b, c, n);
    doublesInto<<<blocks, 64>>>(a, a, n);
    closesPaths<<<dim3(blocks, n), 64>>>(reach, n);
}

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
struct CountsPositives {
    int* count;
    __device__ void operator()(float v) const { if (v > 0) ++*count; }
};
struct RaisesItsOwn {
    __device__ void operator()(float* own) const { *own += 1; }
};
void countsWithThrust(float* x, float** each, int* count, float* sum, int n) {
    thrust::for_each(thrust::device, x, x + n, CountsPositives{count});  // WANT
    thrust::for_each(thrust::device, x, x + n, [=] __device__(float v) { sum[0] += v; });  // WANT
    thrust::for_each(thrust::device, x, x + 1, CountsPositives{count});
    thrust::for_each(thrust::device, each, each + n, RaisesItsOwn{});
    thrust::for_each(thrust::device, each, each + n, [] __device__(float* own) { *own += 1; });
}

#include <thrust/iterator/counting_iterator.h>
void oneCallCounts(const float* x, int* count, int n) {
    auto first = thrust::make_counting_iterator(0);
    thrust::for_each_n(thrust::device, first, n, [=] __device__(int i) { if (x[i] > 0) *count += 1; });  // WANT
    thrust::for_each_n(thrust::device, first, n, [=] __device__(int i) { if (!i) *count += 1; });
    thrust::for_each_n(thrust::device, first, n, [=] __device__(int i) { if (i + 1 == n) *count += 1; });
    thrust::for_each_n(thrust::device, first, n, [=] __device__(int i) { bool isLast = i >= n - 1; if (isLast) *count += 1; });
}

__global__ void sumsWindow(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 8 > n) return;
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += in[i + k];
    out[i] = sum;  // WANT
}
__global__ void sumsOwnColumn(const float* in, float* out, int rows, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k < rows; k++) sum += in[k * n + i];
    out[i] = sum;
}
__global__ void dividesByPivot(float* a, int n, int k) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j < n) a[k * n + j] /= a[k * n + k];  // WANT
}
__global__ void forgetsRow(const float* a, float* out, int n) {
    __shared__ float parts[32], firstRow[32];
    float sum = 0;
    for (int c = threadIdx.x; c < n; c += 32) sum += a[threadIdx.y * n + c];
    parts[threadIdx.x] = sum;  // WANT
    if (threadIdx.y == 0) firstRow[threadIdx.x] = sum;
    __syncthreads();
    out[threadIdx.y * 32 + threadIdx.x] = parts[31 - threadIdx.x] + firstRow[threadIdx.x];
}
void worksInPlace(float* a, float* out, int rows, int n) {
    sumsWindow<<<(n + 255) / 256, 256>>>(a, a, n);
    sumsOwnColumn<<<(n + 255) / 256, 256>>>(a, a, rows, n);
    dividesByPivot<<<(n + 255) / 256, 256>>>(a, n, rows);
    forgetsRow<<<1, dim3(32, 8)>>>(a, out, n);
}

__global__ void leavesTheSumToThreadZero(const float* in, float* sums) {
  __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
  float sum = cub::BlockReduce<float, 128>(storage).Sum(in[blockIdx.x * 128 + threadIdx.x]);
  if (threadIdx.x > 0) return;
  sums[blockIdx.x] = sum;
}

#include <cuda/std/span>

__global__ void sumsIntoSpan(cuda::std::span<const int> in, cuda::std::span<int> sum) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < in.size()) sum[0] += in[i]; // WANT
}
__global__ void addsToOwnElementOfSpan(cuda::std::span<const int> in, cuda::std::span<int> sums) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < in.size()) sums[i] += in[i];
}

__global__ void rowsShareOneStart(const int* starts, int* out) {
    __shared__ int start;
    int row = blockIdx.x * 8 + threadIdx.y;
    if (threadIdx.x == 0) start = starts[row]; // WANT
    __syncthreads();
    out[row * 32 + threadIdx.x] = start;
}
__global__ void firstRowStoresTheStart(const int* starts, int* out) {
    __shared__ int start;
    int row = blockIdx.x * 8 + threadIdx.y;
    if (threadIdx.y == 0) start = starts[row];
    __syncthreads();
    out[row * 32 + threadIdx.x] = start;
}
__global__ void rowsShareOneRecord(const int* records, int* out) {
    __shared__ volatile int record[32];
    int row = blockIdx.x * 8 + threadIdx.y;
    record[threadIdx.x] = records[row * 32 + threadIdx.x]; // WANT
    __syncthreads();
    out[row * 32 + threadIdx.x] = record[0];
}
void launchesRows(const int* starts, int* out) {
    rowsShareOneRecord<<<4, dim3(32, 8)>>>(starts, out);
    rowsShareOneStart<<<4, dim3(32, 8)>>>(starts, out);
    firstRowStoresTheStart<<<4, dim3(32, 8)>>>(starts, out);
}

struct Cursor {
    int position, left;
};
__global__ void allMoveTheCursor(const Cursor* cursors, int* out) {
    __shared__ Cursor cursor;
    if (threadIdx.x == 0) cursor = cursors[blockIdx.x];
    __syncthreads();
    if (cursor.left == 0) return;
    cursor.position += cursor.left; // WANT
    __syncthreads();
    out[blockIdx.x] = cursor.position;
}
__global__ void ownerMovesTheCursor(const Cursor* cursors, const int* isOwner, int* out) {
    __shared__ Cursor cursor;
    if (threadIdx.x == 0) cursor = cursors[blockIdx.x];
    __syncthreads();
    if (isOwner[threadIdx.x] == cursor.left) cursor.position += cursor.left;
    __syncthreads();
    out[blockIdx.x] = cursor.position;
}
void launchesOnCursors(const Cursor* cursors, const int* isOwner, int* out) {
    allMoveTheCursor<<<4, 128>>>(cursors, out);
    ownerMovesTheCursor<<<4, 128>>>(cursors, isOwner, out);
}
