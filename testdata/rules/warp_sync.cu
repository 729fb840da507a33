#include "common.cuh"
#include <cooperative_groups.h>
#include <library.cuh>

__global__ void tail(float* a) {
    __shared__ float s[64];
    int t = threadIdx.x;
    s[t] = a[t];
    __syncthreads();
    if (t < 32) {
        s[t] += s[t + 32];
        s[t] += s[t + 16];  // WANT
    }
}
__global__ void tailInALoop(float* a) {
    __shared__ float s[64];
    s[threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < 32)
        for (int shift = 32; shift > 0; shift >>= 1) s[threadIdx.x] += s[threadIdx.x + shift];  // WANT
}
__global__ void swapped(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[0];
    a[1] = s[threadIdx.x ^ 1];  // WANT
}
__global__ void oneWarp(float* a) {
    __shared__ float first;
    if (threadIdx.x == 0) first = a[0];
    a[threadIdx.x] -= first;  // WANT
}

__global__ void waits(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[0];
    __syncwarp();
    a[1] = s[threadIdx.x ^ 1];
}
__device__ void lastSteps(volatile float* s, int t) {
    s[t] += s[t + 32];
    s[t] += s[t + 16];
}
__global__ void onPurpose(float* a) {
    __shared__ float s[64];
    s[threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < 32) lastSteps(s, threadIdx.x);  // WANT hint
}
__global__ void ownElement(float* a) {
    __shared__ float s[32];
    s[threadIdx.x] = a[threadIdx.x];
    a[threadIdx.x] = s[threadIdx.x];
}
void launches(float* a) {
    oneWarp<<<1, 32>>>(a);
    onPurpose<<<1, 64>>>(a);
    ownElement<<<1, 32>>>(a);
}

__global__ void excusedUnderItsOldName(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[0];
    a[1] = s[threadIdx.x ^ 1];  // NOLINT(missing-barrier)
}

__device__ float warpSum(float v) {
    for (int d = 16; d > 0; d >>= 1) v += __shfl_down_sync(0xffffffff, v, d);
    return v;
}
__global__ void tailLeaves(const float* in, float* sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float v = warpSum(in[i]);  // WANT
    if (threadIdx.x % 32 == 0) atomicAdd(sum, v);
}
__global__ void tailStays(const float* in, float* sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = warpSum(i < n ? in[i] : 0);
    if (threadIdx.x % 32 == 0) atomicAdd(sum, v);
}
__global__ void wholeWarpsLeave(const float* in, float* sum, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    if (row >= rows) return;
    float v = warpSum(in[row * 32 + threadIdx.x % 32]);
    if (threadIdx.x % 32 == 0) sum[row] = v;
}
__global__ void byData(const float* in, float* sum) {
    if (in[threadIdx.x] > 0) atomicAdd(sum, warpSum(1));  // WANT
}
__global__ void byDataOfTheWarp(const float* in, float* sum) {
    if (in[threadIdx.x / 32] > 0) atomicAdd(sum, warpSum(1));
}
__global__ void ownMask(const float* in, float* sum) {
    unsigned mask = __ballot_sync(0xffffffff, in[threadIdx.x] > 0);
    if (in[threadIdx.x] > 0) atomicAdd(sum, __shfl_down_sync(mask, 1, 1));
}
__global__ void halfAWarp(const float* in, float* sum) {
    if (threadIdx.x >= 16) return;
    float v = in[threadIdx.x];
    for (int d = 8; d > 0; d >>= 1) v += __shfl_down_sync(0xffffffff, v, d);
    if (threadIdx.x == 0) *sum = v;
}
__global__ void othersWait(const int* in, int* any) {
    if (threadIdx.x < 8) any[threadIdx.x] = __any_sync(0xffffffff, in[threadIdx.x]);  // WANT
    __syncthreads();
}
__global__ void shortBlock(const float* in, float* sum) { atomicAdd(sum, warpSum(in[threadIdx.x])); }  // WANT
__global__ void dividedBlock(const float* in, float* sum) { atomicAdd(sum, warpSum(in[threadIdx.x])); }  // WANT
__global__ void cappedBlock(const float* in, float* sum) { atomicAdd(sum, warpSum(in[threadIdx.x])); }  // WANT strict
__global__ void roundedBlock(const float* in, float* sum) { atomicAdd(sum, warpSum(in[threadIdx.x])); }
void reduce(const float* in, float* sum, int n) {
    tailLeaves<<<(n + 255) / 256, 256>>>(in, sum, n);
    tailStays<<<(n + 255) / 256, 256>>>(in, sum, n);
    wholeWarpsLeave<<<(n + 7) / 8, 256>>>(in, sum, n);
    othersWait<<<1, 64>>>(nullptr, nullptr);
    shortBlock<<<1, 48>>>(in, sum);
    dividedBlock<<<1, (n + 31) / 32 * 32 / 4>>>(in, sum);
    cappedBlock<<<1, min(n, 1024)>>>(in, sum);
    roundedBlock<<<1, (min(n, 1024) + 31) / 32 * 32>>>(in, sum);
}

__device__ float swappedInCallersMemory(float v, float* smem, int lane) {
    __syncwarp();
    smem[lane] = v;
    return smem[lane ^ 1];  // WANT
}
__device__ float swappedInItsOwn(float v, float* pair, int lane) {
    pair[0] = v;
    pair[1] = lane;
    return pair[0];
}
__global__ void clearedThenFilled(const int* columns, float* o) {
    __shared__ float row[32];
    row[threadIdx.x] = 0;
    if (threadIdx.x < 4) row[threadIdx.x * 8 + 1] = columns[threadIdx.x];  // WANT
    __syncwarp();
    o[threadIdx.x] = row[threadIdx.x];
}
void launchOneWarp(const int* columns, float* o) { clearedThenFilled<<<1, 32>>>(columns, o); }
__global__ void compacted(const int* in, int* o) {
    __shared__ volatile int kept[32];
    bool keeps = in[threadIdx.x] > 0;
    unsigned votes = __ballot_sync(0xffffffff, keeps);
    if (keeps) kept[__popc(votes & ((1u << threadIdx.x) - 1))] = in[threadIdx.x];
    o[threadIdx.x] = kept[0];  // WANT
}
__global__ void shuffledOnOldGPUs(float* a) {
#if __CUDA_ARCH__ >= 300
    a[threadIdx.x] = __shfl_xor_sync(0xffffffff, a[threadIdx.x], 1);
#else
    __shared__ float s[32];
    s[threadIdx.x] = a[threadIdx.x];
    a[threadIdx.x] = s[threadIdx.x ^ 1];
#endif
}
__global__ void advancedByOneLane(int* o) {
    __shared__ int next;
    o[threadIdx.x] = next;
    if (threadIdx.x == 0) next = o[0];  // WANT
}
void launchToAdvance(int* o) { advancedByOneLane<<<1, 32>>>(o); }
template <class Shape>
__global__ void allButTheFirstWarp(const float* in, float* sum) {
    if (threadIdx.x / Shape::kThreadsPerWarp != 0) atomicAdd(sum, warpSum(in[threadIdx.x]));
}
__global__ void scalesByItsPivot(const int* pivots, float* values, float* o) {
    int row = (blockIdx.x * 128 + threadIdx.x) / 32, lane = threadIdx.x % 32;
    int at = pivots[row];
    float pivot = values[at];
    if (lane == 0) values[at] = 1 / pivot;  // WANT
    o[row * 32 + lane] *= pivot;
}
__global__ void scalesOnceAllHaveThePivot(const int* pivots, float* values, float* o) {
    int row = (blockIdx.x * 128 + threadIdx.x) / 32, lane = threadIdx.x % 32;
    int at = pivots[row];
    float pivot = values[at];
    __syncwarp();
    if (lane == 0) values[at] = 1 / pivot;
    o[row * 32 + lane] *= pivot;
}
__global__ void onlyTheFirstLaneUsesThePivot(const int* pivots, float* values, float* o) {
    int row = (blockIdx.x * 128 + threadIdx.x) / 32, lane = threadIdx.x % 32;
    int at = pivots[row];
    float pivot = values[at], inverse = 1 / pivot;
    if (lane == 0) values[at] = inverse;
    if (lane == 0) o[row] = pivot;
}
__global__ void eachRowIsAWarp(const int* keys, int* o, int n) {
    __shared__ int found[8];
    if (threadIdx.x == 0) found[threadIdx.y] = -1;
    for (int i = threadIdx.x; i < n; i += warpSize)
        if (keys[i] == threadIdx.y) found[threadIdx.y] = i;  // WANT
    __syncthreads();
    o[threadIdx.y] = found[threadIdx.y];
}
void launchRowsOfWarps(const int* keys, int* o, int n, int lanes) { eachRowIsAWarp<<<1, dim3(lanes, 8)>>>(keys, o, n); }
__global__ void fillersOfIdleThreads(const float* in, float* o, int width, int height) {
    __shared__ float tile[9][17];
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    int last = min(8, height - (int)blockIdx.y * 8);
    bool outside = x >= width || y >= height;
    tile[threadIdx.y][threadIdx.x] = outside ? 0 : in[y * width + x];
    __syncthreads();
    if (threadIdx.y == 0) tile[last][threadIdx.x] = 1;
    if (threadIdx.x == 0) tile[threadIdx.y][16] = outside || x + 16 >= width ? tile[threadIdx.y][15] : in[y * width + x + 16];
    __syncthreads();
    if (outside) return;
    o[y * width + x] = tile[threadIdx.y][threadIdx.x + 1] + tile[threadIdx.y + 1][threadIdx.x];
}
__global__ void compactsByRank(const int* keys, int* o, int n) {
    __shared__ int kept[256];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, key = keys[blockIdx.x * 256 + threadIdx.x];
    unsigned vote = __ballot_sync(~0u, key > n);
    if (key > n) kept[warp * 32 + __popc(vote & ((1u << lane) - 1))] = key;
    for (int k = 0; k < __popc(vote); ++k) o[threadIdx.x] += kept[warp * 32 + k];  // WANT
}
__global__ void compactsAndWaits(const int* keys, int* o, int n) {
    __shared__ int kept[256];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, key = keys[blockIdx.x * 256 + threadIdx.x];
    unsigned vote = __ballot_sync(~0u, key > n);
    if (key > n) kept[warp * 32 + __popc(vote & ((1u << lane) - 1))] = key;
    __syncwarp();
    for (int k = 0; k < __popc(vote); ++k) o[threadIdx.x] += kept[warp * 32 + k];
}
__global__ void onlyAShuffleBetween(const int* starts, int* o) {
    __shared__ int first[8];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, count = 0;
    if (lane == 0) first[warp] = starts[warp], count = starts[warp + 8];
    count = __shfl_sync(~0u, count, 0);
    o[threadIdx.x] = first[warp] + count;  // WANT
}
__global__ void aFenceAndAShuffle(const int* starts, int* o) {
    __shared__ int first[8];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, count = 0;
    if (lane == 0) first[warp] = starts[warp], count = starts[warp + 8];
    __threadfence_block();
    count = __shfl_sync(~0u, count, 0);
    o[threadIdx.x] = first[warp] + count;
}
template <typename T> __global__ void clearsItsRowAndScatters(const int* rows, const int* places, const T* from, T* to) {
    int row = (blockIdx.x * 128 + threadIdx.x) / 32, lane = threadIdx.x % 32, begin = rows[row], end = rows[row + 1];
    for (int i = begin + lane; i < end; i += 32) to[i] = T(0);
    for (int i = begin + lane; i < end; i += 32) to[begin + places[i]] = from[i];  // WANT
}
__global__ void eachLaneHasItsOwnBins(const int* keys, int* o) {
    __shared__ int bins[32 * 8];
    int lane = threadIdx.x % 32;
    for (int b = 0; b < 8; ++b) bins[b * 32 + lane] = 0;
    bins[keys[lane] * 32 + lane] += 1;
    for (int b = 0; b < 8; ++b) o[lane] += bins[b * 32 + lane];
}
void launchOneWarpOfBins(const int* keys, int* o) { eachLaneHasItsOwnBins<<<1, 32>>>(keys, o); }
__global__ void readsTheTallyAtOnce(const int* keys, int* o) {
    __shared__ int tally[8];
    int warp = threadIdx.x / 32;
    if (threadIdx.x < 8) tally[threadIdx.x] = 0;
    __syncthreads();
    if (keys[threadIdx.x]) atomicAdd(&tally[warp], 1);
    if (__any_sync(~0u, keys[threadIdx.x])) o[threadIdx.x] = tally[warp];  // WANT
}
__global__ void aVolatileLeader(const int* starts, int* o) {
    __shared__ volatile int first[8];
    int warp = threadIdx.x / 32, total = __popc(__ballot_sync(~0u, starts[threadIdx.x]));
    if (threadIdx.x % 32 == 0) first[warp] = atomicAdd(o, total);
    o[1 + threadIdx.x] = first[warp];  // WANT
}
template <typename Group> __device__ int spreadsByData(const Group& part, const int* places, int* row) {
    row[places[part.thread_rank()]] = part.thread_rank();
    return row[part.thread_rank()] + part.shfl(0, 0);  // WANT
}
struct Cursor {
    int at, *out;
    __device__ void skipHeader(int lane) {
        if (at == 0) {
            if (lane == 0) at = 1;  // WANT
            __syncwarp();
        }
    }
    __device__ void skipHeaderAfterAllHaveLooked(int lane) {
        if (at == 0) {
            __syncwarp();
            if (lane == 0) at = 1;
            __syncwarp();
        }
    }
    __device__ int countsInTheFirstLane(int lane, int found) {
        if (lane == 0) at += found;
        int all = __shfl_sync(~0u, at, 0);
        __syncwarp();
        return all;
    }
};
__global__ void transposesThroughAReference(float* o) {
    __shared__ float tile[32];
    auto at = [&](int row, int column) -> float& { return tile[row * 8 + column]; };
    at(threadIdx.x / 8, threadIdx.x % 8) = o[threadIdx.x];
    o[threadIdx.x] = tile[threadIdx.x % 4 * 8 + threadIdx.x / 4];  // WANT
}
void launchOneTransposingWarp(float* o) { transposesThroughAReference<<<1, 32>>>(o); }
__global__ void waitsOnlyOnce(int* o) {
    __shared__ volatile int s[64];
    s[threadIdx.x] = o[threadIdx.x];
    __syncwarp();
    int left = s[threadIdx.x ^ 1];
    s[32 + threadIdx.x] = left;
    o[threadIdx.x] = s[32 + (threadIdx.x ^ 2)];  // WANT
}
void launchOneWaitingWarp(int* o) { waitsOnlyOnce<<<1, 32>>>(o); }
__global__ void anUnseenHelperOfValues(const int* keys, int* o) {
    __shared__ int first[8];
    auto tile = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
    if (tile.thread_rank() == 0) first[tile.meta_group_rank()] = keys[0];
    int total = tile_total(tile, keys[threadIdx.x]);
    o[threadIdx.x] = first[tile.meta_group_rank()] + total;  // WANT
}
__device__ void theFirstLaneSetsUp(int* s_state, int* o, int t) {
    if (!t) *s_state = o[0];
    int flag = __shfl_sync(~0u, t, 0);
    o[t] = *s_state + flag;  // WANT
}
__global__ void updatesBetweenBarriers(float* o, int rounds) {
    __shared__ float s[33];
    for (int round = 0; round < rounds; ++round) {
        s[threadIdx.x] = s[threadIdx.x + 1] + o[round];
        __syncwarp();
    }
}
void launchOneUpdatingWarp(float* o, int rounds) { updatesBetweenBarriers<<<1, 32>>>(o, rounds); }
__device__ char* carvesARegion(char* smem, int& smem_offset, int bytes) {
    char* region = smem + smem_offset;
    if (bytes > 16) smem_offset = (smem_offset + bytes) / 16 * 16;
    return region;
}
__device__ int findsTheStartOfItsRun(int key, int lane) {
    __shared__ int keys[32];
    keys[lane] = key;
    if (__all_sync(~0u, key == 0)) return 0;
    int before = lane - 1;
    while (before >= 0 && keys[before] == key) before--;  // WANT
    return before + 1;
}
__device__ int keepsAPairForEachLane(int key, int lane) {
    __shared__ int pairs[64];
    pairs[2 * lane + 1] = -key;
    pairs[2 * lane] = key;
    if (__all_sync(~0u, key == 0)) return 0;
    return pairs[2 * lane + 1];
}
__device__ int readsTheHalfThatStays(int key, int lane) {
    __shared__ int halves[32];
    halves[lane] = key;
    __syncwarp();
    if (lane < 16) halves[lane] = -key;
    if (__all_sync(~0u, key == 0)) return 0;
    return lane < 16 ? halves[lane + 16] : 0;
}
__global__ void hasAFaultOfEachKind(float* o) {
    __shared__ float s[128];
    s[threadIdx.x] = o[threadIdx.x];
    float mirrored = s[127 - threadIdx.x];
    __syncthreads();
    if (threadIdx.x < 32) {
        s[threadIdx.x] = mirrored;
        o[threadIdx.x] = s[31 - threadIdx.x];  // WANT
    }
}
void launchBothFaults(float* o) { hasAFaultOfEachKind<<<1, 128>>>(o); }

__global__ void regroupAfterVote(const float* in, float* out) {
  __shared__ float rows[4][64];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int i = 0; i < 2; i++) rows[warp][32 * i + lane] = in[64 * warp + 32 * i + lane];
  if (!__any_sync(0xffffffff, in[threadIdx.x] > 0)) return;
  out[threadIdx.x] = rows[warp][2 * lane] + rows[warp][2 * lane + 1]; // WANT
}

__global__ void ownElementsAfterVote(const float* in, float* out) {
  __shared__ float rows[4][64];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int i = 0; i < 2; i++) rows[warp][32 * i + lane] = in[64 * warp + 32 * i + lane];
  if (!__any_sync(0xffffffff, in[threadIdx.x] > 0)) return;
  out[threadIdx.x] = rows[warp][lane] + rows[warp][32 + lane];
}

__global__ void queueMatches(const int* keys, int* out, int rows, bool withTail) {
  __shared__ int queued[4];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int row = 0; row < rows; row++) {
    __syncwarp();
    if (keys[row] == 0) {
      if (lane == 0) queued[warp] = 0;
    }
  }
  if (withTail) out[atomicAdd(&queued[warp], 1)] = lane; // WANT
}

struct Match { volatile int length; };

__global__ void volatileMember(const int* in, int* out) {
  __shared__ Match found[4];
  if (threadIdx.x % 32 == 0) found[threadIdx.x / 32].length = in[threadIdx.x];
  out[threadIdx.x] = found[threadIdx.x / 32].length; // WANT hint
}

__device__ int scansUnderATest(int v) {
    int lane = threadIdx.x % 32;
    for (int d = 1; d < 32; d <<= 1)
        if (lane >= d) v += __shfl_up_sync(~0u, v, d);  // WANT
    return v;
}
__device__ int scansWithAGivenLane(int v, int lane) {
    if (lane > 0) v += __shfl_up_sync(~0u, v, 1);  // WANT
    return v;
}
__global__ void scansWhatThereIs(int* a, int n) {
    if (threadIdx.x >= n) return;
    int v = a[threadIdx.x];
    for (int d = 1; d < 32; d <<= 1) {
        int below = __shfl_up_sync(~0u, v, d);
        if (threadIdx.x % 32 >= d) v += below;
    }
    a[threadIdx.x] = v;
}
__global__ void theSourceStaysAway(int* a) {
    int v = a[threadIdx.x];
    if (threadIdx.x % 32 != 0) v = __shfl_sync(~0u, v, 0);  // WANT
    a[threadIdx.x] = v;
}
__global__ void theSourceIsInTheUpperHalf(int* a) {
    if (threadIdx.x % 32 >= 16) a[threadIdx.x] = __shfl_sync(~0u, a[threadIdx.x], 0, 16);
}
__global__ void othersGoOnToAShuffle(float* a) {
    float v = a[threadIdx.x];
    if (threadIdx.x < 4) v += __shfl_xor_sync(~0u, v, 2);  // WANT
    a[threadIdx.x] = __shfl_sync(~0u, v, 0);
}
__global__ void fourLanesUnderTheirMask(float* a) {
    float v = a[threadIdx.x];
    if (threadIdx.x < 4) v += __shfl_xor_sync(0xf, v, 2);
    a[threadIdx.x] = __shfl_sync(~0u, v, 0);
}
__global__ void maskLacksADigit(int* a) { a[threadIdx.x] = __shfl_sync(0xfffffff, a[threadIdx.x], 0); }  // WANT
__global__ void maskSiftsTheVotes(int* a) { a[threadIdx.x] = __ballot_sync(0x7fffffff, a[threadIdx.x]); }
__global__ void maskLacksThePartner(int* a) { a[threadIdx.x] += __shfl_down_sync(0xffff, a[threadIdx.x], 16); }  // WANT
__global__ void maskOfASmallBlock(int* a) { a[threadIdx.x] += __shfl_xor_sync(0xffff, a[threadIdx.x], 8); }
void launchMasks(int* a) {
    maskLacksADigit<<<1, 64>>>(a);
    maskSiftsTheVotes<<<1, 32>>>(a);
    maskOfASmallBlock<<<1, 16>>>(a);
}

__global__ void shufflesAlongLoadedRow(const float* values, const int* offsets, float* out) {
    int lane = threadIdx.x % 32, row = blockIdx.x * 8 + threadIdx.x / 32;
    for (int i = offsets[row] + lane; i < offsets[row + 1]; i += 32) out[i] = __shfl_down_sync(0xffffffff, values[i], 1); // WANT
}
__global__ void takesLoadedRowInWholeWarps(const float* values, const int* offsets, float* out) {
    int lane = threadIdx.x % 32, row = blockIdx.x * 8 + threadIdx.x / 32;
    for (int first = offsets[row]; first < offsets[row + 1]; first += 32) out[first + lane] = __shfl_down_sync(0xffffffff, values[first + lane], 1);
}
__global__ void votesAlongEachRow(const char* text, const int* lengths, int* flags, int rows) {
    for (int row = threadIdx.x / 32; row < rows; row += 8) {
        for (int i = threadIdx.x % 32; i < lengths[row]; i += 32) flags[row * 4096 + i] = __any_sync(0xffffffff, text[row * 4096 + i] == 0); // WANT
    }
}
__global__ void votesAlongOneRow(const char* text, const int* length, int* flags) {
    for (int i = threadIdx.x % 32; i < *length; i += 32) flags[i] = __any_sync(0xffffffff, text[i] == 0);
}
__global__ void keepsFirstMask(const int* in, unsigned* words, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned active = __ballot_sync(0xffffffff, i < n);
    while (i < n) {
        words[i] = __ballot_sync(active, in[i]); // WANT
        i += blockDim.x * gridDim.x;
    }
}
__global__ void takesMaskInEachPass(const int* in, unsigned* words, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned active = __ballot_sync(0xffffffff, i < n);
    while (i < n) {
        words[i] = __ballot_sync(active, in[i]);
        i += blockDim.x * gridDim.x;
        active = __ballot_sync(active, i < n);
    }
}
__global__ void shufflesBetweenPointers(const char* text, const int* offsets, char* out) {
    const char *begin = text + offsets[blockIdx.x], *end = text + offsets[blockIdx.x + 1];
    for (int i = threadIdx.x % 32; i < end - begin; i += 32) out[i] = __shfl_down_sync(0xffffffff, begin[i], 1); // WANT
}
