#include "common.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <mma.h>
#include <ATen/cuda/DeviceUtils.cuh>
#include <library.cuh>
__global__ void reversed(float* a) {
    __shared__ float s[64];
    s[threadIdx.x] = a[threadIdx.x];
    a[threadIdx.x] = s[63 - threadIdx.x];  // WANT
}
__global__ void transposed(float* a) {
    __shared__ float tile[32][33];
    tile[threadIdx.y][threadIdx.x] = a[0];
    a[1] = tile[threadIdx.x][threadIdx.y];  // WANT
}
__global__ void broadcast(float* a) {
    __shared__ float first;
    if (threadIdx.x == 0) first = a[0];
    a[threadIdx.x] -= first;  // WANT
}
__global__ void reduction(float* a) {
    extern __shared__ float s[];
    int t = threadIdx.x;
    s[t] = a[t];
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2)
        if (t < step) s[t] += s[t + step];  // WANT
}
__global__ void tiles(const float* a, float* out, int n) {
    __shared__ float tile[16][16];
    float sum = 0;
    for (int k = 0; k < n; ++k) {
        tile[threadIdx.y][threadIdx.x] = a[k];  // WANT
        __syncthreads();
        for (int e = 0; e < 16; ++e) sum += tile[threadIdx.y][e];
    }
    *out = sum;
}
__global__ void stencil(float* a) {
    __shared__ float s[258];
    s[threadIdx.x + 1] = a[threadIdx.x];
    a[threadIdx.x] = s[threadIdx.x] + s[threadIdx.x + 2];  // WANT
}
__global__ void summedByOne(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[threadIdx.x];
    if (threadIdx.x == 0)
        for (int i = 0; i < 256; ++i) a[0] += s[i];  // WANT
}
__global__ void histogram(int* out, const int* keys) {
    __shared__ int bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[keys[threadIdx.x]], 1);
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);  // WANT
}

__global__ void ownElements(float* a) {
    __shared__ float s[512], rows[256][4];
    s[threadIdx.x] = a[0];
    s[threadIdx.x + 256] = a[1];
    for (int k = 0; k < 4; ++k) rows[threadIdx.x][k] = a[k];
    for (int k = 0; k < 4; ++k) a[2] += s[threadIdx.x] + s[threadIdx.x + 256] + rows[threadIdx.x][k];
}
__global__ void properReduction(float* a) {
    __shared__ float s[256];
    int t = threadIdx.x;
    s[t] = a[t];
    __syncthreads();
    for (int step = 128; step > 0; step >>= 1) {
        if (t < step) s[t] += s[t + step];
        __syncthreads();
    }
    for (int step = 1; step < 256; step *= 2) {
        if (t % (2 * step) == 0) s[t] += s[t + step];
        __syncthreads();
    }
    for (int step = 1; step < 256; step *= 2) {
        float before = t >= step ? s[t - step] : 0;
        __syncthreads();
        s[t] += before;
        __syncthreads();
    }
    if (t == 0) a[0] = s[0];
}
__global__ void doubleBuffered(const float* a, float* out, int n) {
    __shared__ float tile[2][256];
    for (int k = 0; k < n; ++k) {
        tile[k % 2][threadIdx.x] = a[k];
        __syncthreads();
        *out += tile[k % 2][255 - threadIdx.x];
    }
}
__global__ void withinWarp(float* a) {
    __shared__ float s[64];
    s[threadIdx.x] = a[0];
    __syncwarp();
    a[1] = s[threadIdx.x ^ 1];
}
__global__ void carved(float* a) {
    extern __shared__ float pool[];
    float *x = pool, *y = pool + blockDim.x;
    x[threadIdx.x] = a[0];
    __syncthreads();
    y[threadIdx.x] = x[0] + x[blockDim.x - 1 - threadIdx.x];
}
__global__ void interleaved(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    for (unsigned step = 1; step < blockDim.x; step *= 2)
        if (threadIdx.x % (2 * step) == 0) s[threadIdx.x] += s[threadIdx.x + step];  // WANT
}
__global__ void downSweep(float* a, int tiles) {
    __shared__ float s[512];
    int t = threadIdx.x;
    for (int tile = 0; tile < tiles; tile++) {
        s[2 * t] = a[tile * 512 + 2 * t];
        s[2 * t + 1] = a[tile * 512 + 2 * t + 1];
        for (int stride = 256; stride > 0; stride /= 2) {
            __syncthreads();
            if (t < 256 / stride) s[stride * (2 * t + 2) - 1] += s[stride * (2 * t + 1) - 1];
        }
        a[tile * 512 + 2 * t] = s[2 * t];
    }
}

#define PADDED(i) padded[(i) + 1]
__global__ void throughAMacro(float* p) {
    __shared__ float padded[257];
    int mirror = 255 - threadIdx.x;
    PADDED(threadIdx.x) = p[threadIdx.x];
    p[threadIdx.x] = PADDED(mirror);  // WANT
}

__global__ void perhapsOneWarp(float* out) {
    __shared__ float common;
    if (threadIdx.x == 0) common = out[0];
    out[threadIdx.x] = common;  // WANT strict
}
void launchOfUnknownSize(float* out, int threads) { perhapsOneWarp<<<1, threads>>>(out); }

__global__ void apartByHalves(float* o) {
    __shared__ float s[512];
    int t = threadIdx.x;
    s[t + 256] = 1;
    __syncthreads();
    s[t] = o[t];
    o[t] = s[511 - t];
}
__global__ void rotated(float* o) {
    __shared__ float s[512];
    int t = threadIdx.x;
    s[t] = o[t];
    o[t] = s[(t + 1) % 256];  // WANT
}
__global__ void onlyTheWarpWaits(float* o) {
    __shared__ float s[256];
    s[threadIdx.x] = o[threadIdx.x];
    __syncwarp();
    o[threadIdx.x] = s[255 - threadIdx.x];  // WANT
}
__global__ void refilled(const float* in, float* o, int n) {
    __shared__ float staged[128];
    for (int base = 0; base < n; base += 128) {
        const int count = min(128, n - base);
        for (int k = threadIdx.x; k < count; k += blockDim.x) staged[k] = in[base + k];  // WANT
        __syncthreads();
        for (int j = 0; j < count; ++j) *o += staged[j];
    }
}
__device__ float firstOfBlock(float v, float* scratch) {
    if (threadIdx.x % 32 == 0) scratch[threadIdx.x / 32] = v;
    __syncthreads();
    return scratch[0];
}
__global__ void scratchUsedTwice(float* o) {
    __shared__ float scratch[8];
    float x = firstOfBlock(o[threadIdx.x], scratch);
    o[threadIdx.x] = firstOfBlock(x * x, scratch);  // WANT
}
struct Tally {
    int count;
    float mass;
};
__global__ void zeroedByOne(const float* mass) {
    __shared__ Tally tally;
    if (threadIdx.x == 0) tally = Tally{0, 0};
    if (mass[threadIdx.x] > 1) atomicAdd(&tally.count, 1);  // WANT
}
__global__ void twoNamesForOneMemory(float* o) {
    extern __shared__ float reals[];
    extern __shared__ int integers[];
    reals[threadIdx.x] = *o;
    *o = integers[255 - threadIdx.x];  // WANT
}
__global__ void barrierOnOneBranch(float* o, bool careful) {
    __shared__ float s[256];
    if (careful) {
        __syncthreads();
    } else {
        s[threadIdx.x] = *o;
    }
    *o = s[255 - threadIdx.x];  // WANT
}

__global__ void inAnUnnamedUnion(float* o) {
    __shared__ union {
        float sums[256];
        int counts[256];
    } scratch;
    scratch.sums[threadIdx.x] = *o;
    *o = scratch.sums[0];  // WANT
}
__global__ void onTwoArms(float* o) {
    __shared__ float s[32];
    if (threadIdx.x < 32)
        s[threadIdx.x] = o[1];
    else
        *o = s[threadIdx.x % 32];  // WANT
}
template <class T>
__device__ T sharedWithAll(T v) {
    __shared__ T s[8];
    if (threadIdx.x % 32 == 0) s[threadIdx.x / 32] = v;
    __syncthreads();
    return s[threadIdx.x % 8];
}
__global__ void twoInstances(float* o, int* p) {
    float x = sharedWithAll(o[threadIdx.x]);
    p[threadIdx.x] = sharedWithAll(p[0]);
}
__global__ void oneInstanceCalledTwice(float* o) {
    float x = sharedWithAll(o[threadIdx.x]);
    o[threadIdx.x] = sharedWithAll(x);  // WANT
}
template <class T>
struct DynamicShared {
    __device__ operator T*() {
        extern __shared__ int words[];
        return (T*)words;
    }
};
__global__ void throughAConversion(float* o) {
    float* s = DynamicShared<float>();
    s[threadIdx.x] = *o;
    *o = s[0];  // WANT
}

__global__ void consumerFirst(float* o) {
    __shared__ float s[32];
    if (threadIdx.x >= 32) {
        asm volatile("bar.sync 1, 64;");
        *o = s[threadIdx.x % 32];
    } else {
        s[threadIdx.x] = *o;
        asm volatile("bar.arrive 1, 64;");
    }
}
struct Phase {
    __device__ ~Phase() { __syncthreads(); }
};
__global__ void barrierInADestructor(float* o) {
    __shared__ float s[128];
    {
        Phase filling;
        s[threadIdx.x] = *o;
    }
    *o = s[127 - threadIdx.x];
}
__global__ void eachWarpFillsItAnew(float* o) {
    __shared__ float table[32];
    table[threadIdx.x % 32] = o[threadIdx.x % 32];
    __syncwarp();
    o[threadIdx.x + 32] = table[0];
}
template <int KeysAt, int ValuesAt>
__global__ void carvedAtOpenOffsets(float* o) {
    extern __shared__ float pool[];
    float *keys = pool + KeysAt, *values = pool + ValuesAt;
    keys[threadIdx.x] = *o;
    for (int k = 0; k < 8192; ++k) *o += values[k];
}
__global__ void segmentHeads(const int* key, float* o) {
    __shared__ float s[256];
    int t = threadIdx.x;
    if (t == 0 || key[t - 1] != key[t])
        for (int j = t + 1; j < 256 && key[j] == key[t]; j++) s[t] += s[j];
    __syncthreads();
    *o = s[0];
}
__global__ void relaxedInPlace(int* o) {
    __shared__ int s[32][32];
    for (int k = 0; k < 32; k++) {
        int through = s[threadIdx.y][k] + s[k][threadIdx.x];
        if (through < s[threadIdx.y][threadIdx.x]) s[threadIdx.y][threadIdx.x] = through;
        __syncthreads();
    }
    *o = s[0][0];
}
__global__ void toggledBuffers(const float* in, float* o, int n) {
    __shared__ float tile[2][256];
    int current = 0;
    for (int k = 0; k < n; ++k) {
        tile[current][threadIdx.x] = in[k];
        __syncthreads();
        *o += tile[current][255 - threadIdx.x];
        current = 1 - current;
    }
}
__global__ void toggledByLambda(const float* in, float* o, int n) {
    __shared__ float tile[2][256];
    int current = 0;
    auto advance = [&] { current ^= 1; };
    for (int k = 0; k < n; ++k) {
        tile[current][threadIdx.x] = in[k];
        __syncthreads();
        *o += tile[current][255 - threadIdx.x];
        advance();
    }
}
__global__ void otherMembers(float* o) {
    __shared__ Tally tally;
    if (threadIdx.x == 0) tally.count = 0;
    *o = tally.mass;
}
__global__ void allStoreTheSame(float* o, float scale) {
    __shared__ float common;
    common = scale;
    o[threadIdx.x] *= common;
}
__global__ void ownRowByData(float* o, const int* keys) {
    __shared__ float rows[256 * 4];
    for (int k = 0; k < 4; ++k) rows[threadIdx.x * 4 + k] = 0;
    rows[threadIdx.x * 4 + keys[threadIdx.x]] += 1;
}
__global__ void barrierByFlag(float* o, bool needed) {
    __shared__ float s[256];
    s[threadIdx.x] = *o;
    if (needed) __syncthreads();
    *o = s[255 - threadIdx.x];
}
__device__ void definedElsewhere();
__global__ void barrierOutOfSight(float* o) {
    __shared__ float s[256];
    s[threadIdx.x] = *o;
    definedElsewhere();
    *o = s[255 - threadIdx.x];
}
void launchesOfKnownSize(float* o, const int* keys, int n) {
    apartByHalves<<<1, 256>>>(o);
    rotated<<<1, 256>>>(o);
    onlyTheWarpWaits<<<1, 256>>>(o);
    refilled<<<1, 256>>>(o, o, n);
    scratchUsedTwice<<<1, 256>>>(o);
    zeroedByOne<<<1, 256>>>(o);
    twoNamesForOneMemory<<<1, 256, 1024>>>(o);
    ownRowByData<<<1, 256>>>(o, keys);
}

__global__ void signalsTooSoon(float* staging, unsigned* done) {
    staging[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    __threadfence();
    if (threadIdx.x == 0) atomicAdd(done, 1);  // WANT
}
__global__ void signalsAfterAll(float* staging, unsigned* done) {
    staging[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(done, 1);
}
__global__ void signalsItsOwn(float* staging, unsigned* done) {
    if (threadIdx.x == 0) {
        staging[blockIdx.x] = 1;
        __threadfence();
        atomicAdd(done, 1);
    }
}
__device__ float weightOf(float x);
__device__ float blockTotal(float x);
template <int N> __global__ void pastAnInnocentCall(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[threadIdx.x];
    static_assert(N);
    float w = weightOf(a[threadIdx.x]);
    a[threadIdx.x] = w * s[255 - threadIdx.x];  // WANT
}
__global__ void pastAPossibleBarrier(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[threadIdx.x];
    float w = blockTotal(a[0]);
    a[threadIdx.x] = w * s[255 - threadIdx.x];
}
__global__ void copiesTheFirstWarps(float* a) {
    __shared__ float s[256];
    if (threadIdx.x < 32) s[threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    s[threadIdx.x] = s[threadIdx.x % 32];
}

// Each race that has barriers of its own around it is reported.
__global__ void twoPhases(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[threadIdx.x];
    float x = s[255 - threadIdx.x];  // WANT
    __syncthreads();
    s[threadIdx.x] = x * x;
    a[threadIdx.x] = s[0];  // WANT
}

// Device functions that no kernel in sight calls.
__device__ float totalOfBlock(float v, float* smem, int tid) {
    if (tid % 32 == 0) smem[tid / 32] = v;
    __syncthreads();
    float total = smem[0] + smem[1];
    if (tid % 32 == 0) smem[tid / 32] = total * v;  // WANT
    __syncthreads();
    return smem[1];
}
__device__ float mirroredInScratch(float v, float* scratch) {
    scratch[threadIdx.x] = v;
    return scratch[blockDim.x - 1 - threadIdx.x];  // WANT
}
__device__ float smoothsItsOwn(float* window, int tid) {
    window[0] = tid;
    __syncthreads();
    window[1] += window[0];
    return window[1];
}
__device__ float eachWarpHasItsOwn(float v, float* smem) {
    smem[threadIdx.x % 32] = v;
    __syncwarp();
    return smem[31 - threadIdx.x % 32];
}
struct Stager {
    float* shared_tile;
    int thread_idx;
    __device__ float sumOf(const float* in, int tiles) {
        float sum = 0;
        for (int k = 0; k < tiles; k++) {
            shared_tile[thread_idx] = in[k * 128 + thread_idx];  // WANT
            __syncthreads();
            sum += shared_tile[0];
        }
        return sum;
    }
};

// Subscripts that are out of sight.
__device__ int slotOf(int key);
__global__ void handedOn(const int* keys, float* o, int rounds) {
    __shared__ float s[256];
    for (int k = 0; k < rounds; k++) {
        s[threadIdx.x] = o[k];  // WANT
        __syncthreads();
        o[rounds + threadIdx.x] += s[slotOf(keys[threadIdx.x])];
    }
}
__global__ void keptInItsSlot(const int* keys, float* o) {
    __shared__ float s[256];
    int slot = slotOf(keys[threadIdx.x]);
    s[slot] = o[threadIdx.x];
    o[threadIdx.x] = s[slot] * 2;
}
__device__ int stageOf(int pass);
__global__ void stagesOutOfSight(const float* in, float* o, int rounds) {
    __shared__ float s[2 * 256];
    for (int k = 0; k < rounds; k++) {
        int stage = stageOf(k);
        s[stage * 256 + threadIdx.x] = in[k];
        __syncthreads();
        o[threadIdx.x] += s[stage * 256 + 255 - threadIdx.x];
    }
}

// Unions, and classes that wrap an array.
union Phases {
    float staged[256];
    int ranks[256];
};
struct Halves {
    float lower[256];
    int upper[256];
};
__global__ void nextMemberTooSoon(const float* in, int* o) {
    __shared__ Phases phases;
    phases.staged[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    float x = phases.staged[255 - threadIdx.x];
    phases.ranks[threadIdx.x] = x > 0;  // WANT
    __syncthreads();
    o[threadIdx.x] = phases.ranks[0];
}
__global__ void nextMemberOfAStruct(const float* in, int* o) {
    __shared__ Halves halves;
    halves.lower[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    float x = halves.lower[255 - threadIdx.x];
    halves.upper[threadIdx.x] = x > 0;
    __syncthreads();
    o[threadIdx.x] = halves.upper[0];
}
template <class T, int N>
struct RawArray {
    __device__ T& operator[](int i) { return reinterpret_cast<T*>(bytes)[i]; }
    __device__ T* data() { return reinterpret_cast<T*>(bytes); }
    alignas(T) char bytes[N * sizeof(T)];
};
__global__ void inAWrapper(float* a) {
    __shared__ RawArray<float, 256> s;
    s[threadIdx.x] = a[threadIdx.x];
    a[threadIdx.x] = s[0];  // WANT
}
__global__ void aWrapperForEach(float* a) {
    __shared__ RawArray<float, 2> pairs[256];
    pairs[threadIdx.x][1] = a[threadIdx.x];
    a[threadIdx.x] = pairs[threadIdx.x][0];
}
__global__ void ownElementOfAWrapper(float* a) {
    __shared__ RawArray<float, 256> s;
    s[threadIdx.x] = a[threadIdx.x];
    a[threadIdx.x] = s.data()[threadIdx.x];
}

// Global memory that one block works on.
__global__ void dividedByItsFirst(float* rows, int width) {
    float* row = rows + blockIdx.x * width;
    if (threadIdx.x == 0) row[0] = sqrtf(row[0]);
    if (threadIdx.x > 0) row[threadIdx.x] /= row[0];  // WANT
}
__global__ void dividedAfterWaiting(float* rows, int width) {
    float* row = rows + blockIdx.x * width;
    if (threadIdx.x == 0) row[0] = sqrtf(row[0]);
    __syncthreads();
    if (threadIdx.x > 0) row[threadIdx.x] /= row[0];
}
__global__ void eachItsColumn(float* rows, int width) {
    for (int column = threadIdx.x; column < width; column += blockDim.x) {
        rows[blockIdx.x * width + column] += 1;
        rows[blockIdx.x * width + column] *= 2;
    }
}
__global__ void onlyTheWriterNeedsIt(int* counts, int* o) {
    int before = counts[blockIdx.x];
    if (threadIdx.x == 0) {
        o[blockIdx.x] = before;
        counts[blockIdx.x] = 0;
    }
}
__global__ void onlyTheWriterGoesOn(bool* done, const int* tokens) {
    if (done[blockIdx.x]) return;
    if (threadIdx.x == 0) done[blockIdx.x] = tokens[blockIdx.x] == 0;
}
__global__ void allGoOn(bool* done, int* tokens) {
    if (done[blockIdx.x]) return;
    tokens[blockIdx.x * blockDim.x + threadIdx.x] = 0;
    if (threadIdx.x == 0) done[blockIdx.x] = tokens[0] == 0;  // WANT
}
__global__ void allNeedIt(int* counts, int* o) {
    int before = counts[blockIdx.x];
    if (threadIdx.x == 0) counts[blockIdx.x] = 0;  // WANT
    o[blockIdx.x * blockDim.x + threadIdx.x] = before;
}

// Open sizes that the program may tie together.
__global__ void rowOfOpenLength(const float* in, const int* order, float* o, int length) {
    __shared__ float rows[256][8];
    float* own = rows[threadIdx.x];
    for (int k = 0; k < length; k++) own[k] = in[k];
    o[threadIdx.x] = own[order[threadIdx.x]];
}
template <int Side, int Cells>
__global__ void groupsOfOpenSize(float* a) {
    __shared__ float s[256];
    s[threadIdx.x] = a[threadIdx.x];
    for (int k = 0; k < Side; k++) a[threadIdx.x] += s[threadIdx.x / Cells * Cells + k * Side + k];
}
__global__ void walksBack(float* o, int steps) {
    __shared__ float path[64 * 256];
    int at = threadIdx.x;
    for (int k = 0; k < steps; k++, at += 256) path[at] = o[k];
    for (int k = 0; k < steps; k++) o[steps + threadIdx.x] += path[at -= 256];
}
__device__ float fromTheLeft(float v, float* smem, int place) {
    smem[threadIdx.x] = v;
    __syncwarp();
    return place >= 1 ? smem[threadIdx.x - 1] : v;
}

// Code that one warp runs.
__device__ int withinOneWarp(int v, int lane) {
    __shared__ int latest[32];
    latest[lane] = v;
    __syncwarp();
    return latest[0];
}
__device__ int roleOfWarp();
__global__ void oneWarpKeepsCount(int* o, int producers) {
    __shared__ int count;
    if (roleOfWarp() < producers) {
        int before = count;
        __syncwarp();
        if (threadIdx.x % 32 == 0) count = before + 1;
        o[threadIdx.x] = before;
    }
}
__global__ void aMemberForEachWarp(int* o) {
    __shared__ struct { Tally even, odd; } both;
    Tally* own = threadIdx.x < 32 ? &both.even : &both.odd;
    if (threadIdx.x % 32 == 0) own->count = o[threadIdx.x];
    __syncwarp();
    o[threadIdx.x] = own->count;
}
void launchTwoWarps(int* o) { aMemberForEachWarp<<<1, 64>>>(o); }
__global__ void handedOnWithinWarps(float* o) {
    __shared__ float s[256];
    s[threadIdx.x] = o[threadIdx.x];
    __syncwarp();
    o[threadIdx.x] = s[slotOf(threadIdx.x)];
}
template <int Width>
__global__ void firstGroupScans(int* o) {
    __shared__ int sums[256];
    sums[threadIdx.x] = o[threadIdx.x];
    __syncthreads();
    if (threadIdx.x / Width == 0) sums[threadIdx.x % 32] = sums[threadIdx.x % 32] * 2;
}

// The next pass of a loop.
__global__ void continuesPastItsBarrier(const int* lengths, float* rows, int n) {
    __shared__ float s[256];
    for (int r = 0; r < n; r++) {
        s[threadIdx.x] = rows[r * 256 + threadIdx.x];  // WANT
        __syncthreads();
        rows[r * 256 + threadIdx.x] = s[0];
        if (lengths[r] == 0) continue;
        rows[r * 256 + threadIdx.x] += s[1];
        __syncthreads();
    }
}
__global__ void waitsBeforeItContinues(const int* lengths, float* rows, int n) {
    __shared__ float s[256];
    for (int r = 0; r < n; r++) {
        if (lengths[r] < 0) continue;
        s[threadIdx.x] = rows[r * 256 + threadIdx.x];
        __syncthreads();
        rows[r * 256 + threadIdx.x] = s[0];
        if (lengths[r] == 0) {
            __syncthreads();
            continue;
        }
        if (lengths[r] == 1) break;
        __syncthreads();
    }
}
__global__ void continuesBeforeItReads(const int* lengths, float* rows, int n) {
    __shared__ float s[256];
    for (int r = 0; r < n; r++) {
        s[threadIdx.x] = rows[r * 256 + threadIdx.x];
        __syncthreads();
        if (lengths[r] == 0) continue;
        rows[r * 256 + threadIdx.x] = s[0];
        __syncthreads();
    }
}
__global__ void summedByALambda(const float* in, float* o, int n) {
    __shared__ float s[256];
    float sum = 0;
    auto add = [&](float x) { sum += x; };
    for (int k = 0; k < n; k++) {
        s[threadIdx.x] = in[k * 256 + threadIdx.x];  // WANT
        __syncthreads();
        add(s[0]);
    }
    o[threadIdx.x] = sum;
}
__global__ void reducedByATile(float* o) {
    __shared__ float s[256];
    auto tile = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
    s[threadIdx.x] = o[threadIdx.x];
    o[threadIdx.x] = cooperative_groups::reduce(tile, s[tile.thread_rank()], cooperative_groups::plus<float>());  // WANT
}

// What waits for no other warp.
__global__ void pastAWrappedShuffle(float* o) {
    __shared__ float s[256];
    s[threadIdx.x] = o[threadIdx.x];
    float mate = WARP_SHFL_XOR(o[threadIdx.x], 1);
    o[threadIdx.x] = mate + s[0];  // WANT
}
__global__ void pastItsOwnCopies(float* o) {
    __shared__ float s[256];
    s[threadIdx.x] = o[threadIdx.x];
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group 0;");
#endif
    o[threadIdx.x] = s[0];  // WANT
}
__global__ void fragmentsOfARefilledTile(const half* in, float* o, int n) {
    using namespace nvcuda::wmma;
    __shared__ half tile[256];
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    for (int k = 0; k < n; k++) {
        tile[threadIdx.x] = in[k * 256 + threadIdx.x];  // WANT
        __syncthreads();
        load_matrix_sync(a, tile, 16);
        o[threadIdx.x] += __half2float(a.x[0]);
    }
}
__global__ void fragmentsOfEachWarpsTile(const half* in, float* o, int n) {
    using namespace nvcuda::wmma;
    __shared__ half tiles[8][256];
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    for (int k = 0; k < n; k++) {
        for (int i = threadIdx.x % 32; i < 256; i += 32) tiles[threadIdx.x / 32][i] = in[k * 256 + i];
        __syncwarp();
        load_matrix_sync(a, tiles[threadIdx.x / 32], 16);
        o[threadIdx.x] += __half2float(a.x[0]);
    }
}
__global__ void copiesOnlyIfMoved(char** from, char* to, int n) {
    __shared__ char* source;
    for (int part = 0; part < n; part++) {
        if (threadIdx.x == 0) source = from[part];  // WANT
        __syncthreads();
        char* mine = source;
        if (mine != to) {
            char c = mine[threadIdx.x];
            __syncthreads();
            to[part * 256 + threadIdx.x] = c;
        }
    }
}
__global__ void waitsOnlyToScale(float* o, bool scaled) {
    __shared__ float tile[256], factor;
    float by = 1;
    tile[threadIdx.x] = o[threadIdx.x];
    if (scaled) {
        if (threadIdx.x == 0) factor = o[256];
        __syncthreads();
        by = factor;
    }
    o[threadIdx.x] = by * tile[255 - threadIdx.x];  // WANT
}
__global__ void isAlwaysScaled(float* o, bool scaled) {
    __shared__ float tile[256];
    tile[threadIdx.x] = o[threadIdx.x];
    if (scaled) {
        tile[threadIdx.x] *= 2;
        __syncthreads();
    }
    o[threadIdx.x] = tile[255 - threadIdx.x];
}
void launchScaled(float* o) { isAlwaysScaled<<<1, 256>>>(o, true); }
__global__ void waitsEitherWay(float* o, bool scaled) {
    __shared__ float tile[256];
    tile[threadIdx.x] = o[threadIdx.x];
    if (scaled) {
        tile[threadIdx.x] *= 2;
        __syncthreads();
    } else {
        tile[threadIdx.x] += 1;
        __syncthreads();
    }
    o[threadIdx.x] = tile[255 - threadIdx.x];
}
__global__ void turnsOnlyAfterWaiting(float* o, bool turned) {
    __shared__ float tile[256];
    int at = threadIdx.x;
    tile[at] = o[at];
    if (turned) {
        at = 255 - at;
        __syncthreads();
    }
    o[threadIdx.x] = tile[at];
}
template <class Shape, class Storage>
__device__ void sumsOfRowTiles(const float* in, float* o, int rows, Storage& partial) {
    for (int tile = 0; tile < util::div_up(rows, Shape::Rows); tile++) {
        int row = tile * Shape::Rows + threadIdx.x % Shape::Rows;
        if (row < rows) partial.sums[threadIdx.x] = in[tile * 256 + threadIdx.x];  // WANT
        __syncthreads();
        if (row < rows) o[row] += partial.sums[threadIdx.x ^ 32];
    }
}
__device__ void ownSumsOfRows(const float* in, float* o, int rows, float* smem) {
    for (int row = threadIdx.x; row < 1024; row += 256) {
        if (row < rows) smem[threadIdx.x] = in[row];
        __syncthreads();
        if (row < rows) o[row] = smem[threadIdx.x];
    }
}
struct PackedColumn {
    const int* words;
    __device__ int cell(int i) const { return codec::select_bits(words, i); }
    __device__ int cellOnceFilled(int i) const { __syncthreads(); return words[i]; }
};
template <class Column>
__global__ void pastAGetter(Column column, int* o) {
    __shared__ int s[256];
    s[threadIdx.x] = o[threadIdx.x];
    int own = column.cell(threadIdx.x);
    o[threadIdx.x] = own + s[255 - threadIdx.x];  // WANT
}
template <class Column>
__global__ void pastAGetterThatWaits(Column column, int* o) {
    __shared__ int s[256];
    s[threadIdx.x] = o[threadIdx.x];
    int own = column.cellOnceFilled(threadIdx.x);
    o[threadIdx.x] = own + s[255 - threadIdx.x];
}
__global__ void readsBeforeTheBranchsBarrier(int* o, int key) {
    __shared__ int s[256];
    s[threadIdx.x] = o[threadIdx.x];
    if (table::count_of(key) > o[256]) {
        o[threadIdx.x] = s[255 - threadIdx.x];  // WANT
        __syncthreads();
    }
}
__global__ void takesItsRowsBudget(const int* rows, int* budget, int* o) {
    int row = rows[blockIdx.x];
    int left = budget[row];
    if (threadIdx.x == 0) budget[row] = left - 1;  // WANT
    o[blockIdx.x * 256 + threadIdx.x] = left;
}
__global__ void onlyTheFirstUsesTheBudget(const int* rows, int* budget, int* o) {
    int row = rows[blockIdx.x];
    int left = budget[row];
    if (threadIdx.x == 0) {
        budget[row] = left - 1;
        o[blockIdx.x] = left;
    }
}
__global__ void storesTheSameInEachPass(float** table, float* o, int* ready, int n) {
    __shared__ float* source;
    for (int part = 0; part < n; part++) {
        if (ready) {
            if (threadIdx.x == 0) ready[part] = 1;
            __syncthreads();
        }
        if (threadIdx.x == 0) source = table[0];
        __syncthreads();
        o[part * 256 + threadIdx.x] = source[threadIdx.x];
    }
}
__device__ void readsOrResets(int* smem, int* o, int round) {
    if (round == 0) o[threadIdx.x] = 0;
    else o[threadIdx.x] = smem[0];
    if (round == 0 && table::count_of(o[256]) > 2) {
        if (threadIdx.x == 0) smem[0] = 0;
        __syncthreads();
    }
}
__global__ void advancesAStepOfAllBlocks(float* weights, int* step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    weights[i] /= *step;
    if (i == 0) *step += 1;
}
__global__ void stopsOnceFound(const int* keys, int key, int* found) {
    if (*found) return;
    if (threadIdx.x == 5 && keys[blockIdx.x] == key) *found = 1;
}

#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda_pipeline.h>

// Each row's first thread alone uses the sum, and it is the next to write there.
__device__ float sumOfRow(float value) {
    __shared__ float partial[16 * 16];
    const int own = threadIdx.y * 16 + threadIdx.x;
    partial[own] = value;
    __syncthreads();
    for (int half = 8; half > 0; half /= 2) {
        if (threadIdx.y < half) partial[own] += partial[own + 16 * half];
        __syncthreads();
    }
    return partial[threadIdx.x];
}

__global__ void ratioInFirstRow(const float* in, float* out) {
    float above = in[threadIdx.y * 16 + threadIdx.x], below = above * above;
    above = sumOfRow(above);
    below = sumOfRow(below);
    if (threadIdx.y == 0) out[threadIdx.x] = above / below;
}

__global__ void ratioInEveryRow(const float* in, float* out) {
    float above = in[threadIdx.y * 16 + threadIdx.x], below = above * above;
    above = sumOfRow(above);
    below = sumOfRow(below);  // WANT
    out[threadIdx.y * 16 + threadIdx.x] = above / below;
}

void launchRatios(const float* in, float* out) {
    ratioInFirstRow<<<1, dim3(16, 16)>>>(in, out);
    ratioInEveryRow<<<1, dim3(16, 16)>>>(in, out);
}

__global__ void resetsIfExhausted(int* out) {
    __shared__ int budget;
    if (threadIdx.x == 0) budget = out[0];
    __syncthreads();
    if (budget < 0 && threadIdx.x == 0) budget = 0;
    __syncthreads();
    out[threadIdx.x] = budget;
}

// A call that only some threads make holds no barrier of the block.
template <class Merge>
__global__ void foldsWithFunctor(const float* in, float* out, Merge merge) {
    __shared__ float best[256];
    float own = best[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < 128) {
        merge(own, best[threadIdx.x + 128]);
        best[threadIdx.x] = own;
    }
    if (threadIdx.x < 64) {
        merge(own, best[threadIdx.x + 64]);  // WANT
        out[threadIdx.x] = own;
    }
}

template <class Gate>
__global__ void handsOverAtGate(const float* in, float* out, Gate gate) {
    __shared__ float best[128];
    if (threadIdx.x < 128) {
        best[threadIdx.x] = in[threadIdx.x];
        gate.arrive();
    }
    if (threadIdx.x >= 128) {
        gate.wait();
        out[threadIdx.x] = best[threadIdx.x - 128];
    }
}

__global__ void collectsBinsEarly(const int* keys, int* totals, int n, int binCount) {
    extern __shared__ int tally[];
    for (int b = threadIdx.x; b < binCount; b += blockDim.x) tally[b] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(tally + table::count_of(keys[i]), 1);
    for (int b = threadIdx.x; b < binCount; b += blockDim.x) atomicAdd(totals + b, tally[b]);  // WANT
}

__global__ void collectsBinsOfOwnWarp(const int* keys, int* totals, int n) {
    __shared__ int tally[256];
    tally[threadIdx.x] = 0;
    __syncwarp();
    for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(tally + threadIdx.x / 32 * 32 + table::count_of(keys[i]), 1);
    __syncwarp();
    atomicAdd(totals + threadIdx.x % 32, tally[threadIdx.x]);
}

__global__ void searchesTableEarly(const int* limits, int* keys) {
    __shared__ int sorted[256];
    sorted[threadIdx.x] = limits[threadIdx.x];
    int node = 0;
    while (node < 127) node = 2 * node + 1 + (sorted[node] < keys[threadIdx.x]);  // WANT
    keys[threadIdx.x] = node;
}

template <class T>
struct SharedMemory {
    __device__ T* getPointer();
};

template <class T>
__global__ void mirrorsTypedTile(T* data) {
    SharedMemory<T> memory;
    T* tile = memory.getPointer();
    tile[threadIdx.x] = data[threadIdx.x];
    data[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];  // WANT
}

struct DecoderState {
    int position, length;
};

__device__ void advancesState(DecoderState* state, int* out, int t) {
    __syncthreads();
    out[t] = state->position;
    if (!t) state->position += state->length;  // WANT
}

__device__ void advancesStateInTurn(DecoderState* state, int* out, int t) {
    out[t] = state->position;
    __syncthreads();
    if (!t) state->position += state->length;
}

__device__ void advancesOwnState(DecoderState* state, int* out, int t) {
    out[t] = state->position;
    if (!t) state->position += state->length;
}

__device__ float gathersFromWarps(float* slots, float ofWarp) {
    ofWarp += __shfl_xor_sync(~0u, ofWarp, 1);
    if (threadIdx.x % 32 == 0) slots[threadIdx.x / 32] = ofWarp;
    return slots[0] + slots[1];  // WANT
}

template <class Packet>
__global__ void turnsPackets(Packet packet) {
    __shared__ float staged[256 * 4];
    packet.store(staged + 4 * threadIdx.x);
    packet.load(staged + 4 * (255 - threadIdx.x));  // WANT
    __syncthreads();
    packet.store(staged + 4 * threadIdx.x);
    packet.load(staged + 4 * threadIdx.x);
}

template <class Queue>
__global__ void pollsNeighbour(Queue queue) {
    __shared__ float staged[256];
    queue.store_relaxed(staged + threadIdx.x);
    queue.load_relaxed(staged + 255 - threadIdx.x);
}

__global__ void countsThroughReference(const int* keys, int* out) {
    __shared__ int hits;
    cuda::atomic_ref<int, cuda::thread_scope_block> counter{hits};
    if (threadIdx.x == 0) hits = 0;
    __syncthreads();
    if (keys[threadIdx.x] > 0) counter.fetch_add(1);
    if (threadIdx.x == 0) *out = hits;  // WANT
}

template <bool>
struct Tag {};

template <class Policy>
struct RankingAgent {
    using BlockLoadKeys = typename Policy::Loader;
    using BlockScanRanks = cub::BlockScan<int, 128>;
    union PhaseStorage {
        typename BlockLoadKeys::TempStorage loading;
        typename BlockScanRanks::TempStorage scanning;
        int ranked[512];
    };
    using TempStorage = PhaseStorage;
    TempStorage& phases;

    __device__ void scan(int (&items)[4], Tag<true>) { BlockScanRanks(phases.scanning).InclusiveSum(items, items); }
    __device__ void scan(int (&items)[4], Tag<false>) {}

    __device__ void scansTooSoon(const int* in, int (&items)[4]) {
        __syncthreads();
        BlockLoadKeys(phases.loading).Load(in, items);
        scan(items, Tag<Policy::scans>());  // WANT
    }

    __device__ void loadsTwice(const int* in, int (&items)[4]) {
        __syncthreads();
        BlockLoadKeys(phases.loading).Load(in, items);
        BlockLoadKeys(phases.loading).Load(in + 512, items);  // WANT hint
    }

    __device__ void skipsScan(const int* in, int (&items)[4]) {
        __syncthreads();
        BlockLoadKeys(phases.loading).Load(in, items);
        scan(items, Tag<false>());
    }

    __device__ void scansOverLookups(int (&items)[4]) {
        __syncthreads();
        items[0] = phases.ranked[table::count_of(items[0])];
        BlockScanRanks(phases.scanning).InclusiveSum(items, items);  // WANT
    }
};

template <int Width>
__global__ void foldsWideBlock(float* data) {
    __shared__ float sums[Width];
    sums[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    if (Width >= 1024) {
        if (threadIdx.x < 512) sums[threadIdx.x] += sums[threadIdx.x + 512];
        if (threadIdx.x < 256) data[threadIdx.x] = sums[threadIdx.x + 256];  // WANT
    }
}

template <class Packet, class Stage>
__global__ void mirrorsPastCalls(float* data, Packet packet, Stage stage) {
    __shared__ float tile[256];
    tile[threadIdx.x] = data[threadIdx.x];
    stage.run();
    data[threadIdx.x] = tile[255 - threadIdx.x];
    packet.store(data + 256);
    tile[threadIdx.x] = 1;  // WANT
}

__global__ void skipsEmptyTiles(const float* mask, float* out, int tiles) {
    __shared__ float masked[128];
    for (int tile = 0; tile < tiles; tile++) {
        if (mask) {
            masked[threadIdx.x] = mask[tile * 128 + threadIdx.x];  // WANT
            __syncthreads();
            bool isEmpty = true;
            for (int i = threadIdx.x % 32; i < 128; i += 32) isEmpty = isEmpty && masked[i] == 0;
            if (__all_sync(~0u, isEmpty)) continue;
        }
        out[tile * 128 + threadIdx.x] = tile;
        __syncthreads();
    }
}

__global__ void sumsTwiceWithRaft(const float* in, float* out) {
    extern __shared__ char scratch[];
    float sum = raft::blockReduce(in[threadIdx.x], scratch);
    float other = raft::blockReduce(in[256 + threadIdx.x], scratch + 128);
    float squares = raft::blockReduce(in[threadIdx.x] * in[threadIdx.x], scratch + 128);  // WANT
    out[threadIdx.x] = sum + other + squares;
}

template <class Room>
__device__ int scansTwiceInRoom(Room* room, int value) {
    cub::BlockScan<int, 128>(*room).InclusiveSum(value, value);
    cub::BlockScan<int, 128>(*room).InclusiveSum(value, value);  // WANT
    return value + threadIdx.x;
}

struct Broadcaster {
    __device__ float fromFirst(float value) {
        __shared__ float slot;
        if (threadIdx.x == 0) slot = value;
        __syncthreads();
        return slot;
    }
    __device__ float ratio(float above, float below) {
        float top = fromFirst(above);
        return top / fromFirst(below);  // WANT
    }
};

__global__ void structWithinUnion(int* o) {
    using Scan = cub::BlockScan<int, 128>;
    __shared__ union {
        Scan::TempStorage overlaid;
        struct {
            int counts[128];
            Scan::TempStorage scanning;
        };
    } scratch;
    scratch.counts[threadIdx.x] = o[threadIdx.x];
    __syncthreads();
    int count = scratch.counts[threadIdx.x ^ 1];
    Scan(scratch.scanning).ExclusiveSum(count, count);
    __syncthreads();
    count += scratch.counts[threadIdx.x ^ 1];
    Scan(scratch.overlaid).ExclusiveSum(count, o[threadIdx.x]);  // WANT
}

struct Decoder {
  union {
    struct { int count; int rows[128]; } plain;
    float scaled[128];
  } stage;
  struct Totals { int sums[128]; } totals;
};

// The members are of types that are defined in place.
__device__ void reverseStage(Decoder* s_decoder, int* out) {
  s_decoder->stage.plain.rows[threadIdx.x] = out[threadIdx.x];
  s_decoder->totals.sums[threadIdx.x] = 1;
  out[threadIdx.x] = s_decoder->stage.plain.rows[127 - threadIdx.x]; // WANT
  __syncthreads();
  out[threadIdx.x] += s_decoder->totals.sums[127 - threadIdx.x];
}

__global__ void placeOfGreatest(const float* values, const float* greatest, int* out) {
  __shared__ int winner, awaited;
  if (values[threadIdx.x] == *greatest) winner = threadIdx.x;
  out[threadIdx.x] = winner; // WANT
  if (values[threadIdx.x] == *greatest) awaited = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] += awaited;
}

enum class Width { narrow, wide };

__device__ void compactWords(long* s_words, Width width, int count) {
  __syncthreads();
  if (threadIdx.x < count) {
    long word = s_words[2 * threadIdx.x];
    if (width == Width::wide) s_words[threadIdx.x] = 3 * word; // WANT
  }
}

__global__ void scaleByElected(const float* factors, float* data) {
  __shared__ float factor, offset;
  auto block = cooperative_groups::this_thread_block();
  cooperative_groups::invoke_one(block, [&] { factor = factors[blockIdx.x]; });
  data[blockIdx.x * blockDim.x + threadIdx.x] *= factor; // WANT
  cooperative_groups::invoke_one(block, [&] { offset = factors[blockIdx.x] / 2; });
  block.sync();
  data[blockIdx.x * blockDim.x + threadIdx.x] += offset;
}

__global__ void countInAtomic(const int* flags, int* places) {
  __shared__ cuda::atomic<int, cuda::thread_scope_block> count;
  if (threadIdx.x == 0) count.store(0);
  if (flags[threadIdx.x]) places[threadIdx.x] = count.fetch_add(1); // WANT
  __syncthreads();
  places[threadIdx.x] += count.load();
}

// A wait for the pipeline covers only the thread's own copy.
__global__ void reverseCopied(const float* in, float* out) {
  __shared__ float tile[128];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = tile[threadIdx.x];
  out[threadIdx.x] += tile[127 - threadIdx.x]; // WANT
}

__global__ void reverseAligned(float* data) {
  extern __shared__ char bytes[];
  float* tile = reinterpret_cast<float*>((reinterpret_cast<size_t>(bytes) + 15) / 16 * 16);
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[127 - threadIdx.x]; // WANT
}

// Each loop needs a barrier of its own.
__global__ void twoSweeps(const float* in, float* out, int tiles) {
  __shared__ float tile[128];
  for (int i = 0; i < tiles; i++) {
    tile[threadIdx.x] = in[i * 128 + threadIdx.x];
    out[i * 128 + threadIdx.x] = tile[127 - threadIdx.x]; // WANT
  }
  for (int i = 0; i < tiles; i++) {
    tile[threadIdx.x] = 2 * in[i * 128 + threadIdx.x];
    out[i * 128 + threadIdx.x] += tile[threadIdx.x ^ 64]; // WANT
  }
}

struct Columns { float* values; int count; };

// The threads share out the columns, so they agree on their number.
__device__ void sumInFirstThread(const Columns& in, const Columns& sums) {
  for (int j = threadIdx.x; j < in.count; j += blockDim.x) sums.values[j] = 0;
  if (threadIdx.x == 0) {
    for (int j = 0; j < in.count; j++) sums.values[j] += in.values[j]; // WANT
  }
}

template <class SharedLayout>
__device__ void reverseInLayout(SharedLayout& layout, float* data, float*& row) {
  float* tile = reinterpret_cast<float*>(layout.tile);
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[127 - threadIdx.x]; // WANT
  layout.rows[threadIdx.x % 4][threadIdx.x / 4] = 1;
  row = layout.rows[0];
}

template <bool> struct TwoPhase {};

template <class Tag>
struct Scatterer {
  using BlockScanOfRanks = cub::BlockScan<int, 128>;
  struct Storage {
    union {
      BlockScanOfRanks::TempStorage keys;
      BlockScanOfRanks::TempStorage values;
    };
  };
  Storage& temp_storage;

  __device__ void rank(int& key, TwoPhase<false> isTwoPhase) { key++; }
  __device__ void rank(int& key, TwoPhase<true> isTwoPhase) { BlockScanOfRanks(temp_storage.keys).InclusiveSum(key, key); }

  // Some instantiation runs the overload that uses the storage.
  __device__ void run(int& key, int& value) {
    rank(key, Tag());
    BlockScanOfRanks(temp_storage.values).InclusiveSum(value, value); // WANT
  }
};

__device__ void putInOrder(int& a, int& b, bool rising) {
    if ((a > b) == rising) { int held = a; a = b; b = held; }
}
__global__ void mergesWithNoBarrier(int* keys) {
    __shared__ int s[256];
    s[threadIdx.x] = keys[threadIdx.x];
    __syncthreads();
    for (unsigned gap = 128; gap > 0; gap /= 2) {
        unsigned other = threadIdx.x ^ gap;
        if (other > threadIdx.x) putInOrder(s[threadIdx.x], s[other], keys[256] > 0);  // WANT
        __syncwarp();
    }
    __syncthreads();
    keys[threadIdx.x] = s[threadIdx.x];
}
__global__ void mergesInSteps(int* keys) {
    __shared__ int s[256];
    s[threadIdx.x] = keys[threadIdx.x];
    __syncthreads();
    for (unsigned gap = 128; gap > 0; gap /= 2) {
        unsigned other = threadIdx.x ^ gap;
        if (other > threadIdx.x) putInOrder(s[threadIdx.x], s[other], keys[256] > 0);
        __syncthreads();
    }
    keys[threadIdx.x] = s[threadIdx.x];
}
void launchMerges(int* keys) {
    mergesWithNoBarrier<<<1, 256>>>(keys);
    mergesInSteps<<<1, 256>>>(keys);
}
class RingOfCells {
    int* cells;
public:
    __device__ RingOfCells(int* storage) { cells = storage; }
    __device__ void keep(int v) { cells[threadIdx.x] = v; }
    __device__ int ahead(int by) const { return cells[(threadIdx.x + by) % 128]; }
};
__global__ void turnsTheRing(int* a) {
    __shared__ int storage[128];
    RingOfCells ring(storage);
    ring.keep(a[threadIdx.x]);
    a[threadIdx.x] = ring.ahead(40);  // WANT
}
__global__ void waitsAndTurnsTheRing(int* a) {
    __shared__ int storage[128];
    RingOfCells ring(storage);
    ring.keep(a[threadIdx.x]);
    __syncthreads();
    a[threadIdx.x] = ring.ahead(40);
}

__global__ void swapsBuffers(float* data, int steps) {
    __shared__ float one[256], other[256];
    float *from = one, *to = other;
    from[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    for (int step = 0; step < steps; step++) {
        to[threadIdx.x] = from[(threadIdx.x + 1) % 256];  // WANT
        float* filled = to;
        to = from;
        from = filled;
    }
    data[threadIdx.x] = from[threadIdx.x];
}
__global__ void swapsWithOneBarrier(float* data, int steps) {
    __shared__ float one[256], other[256];
    float *tile = one, *spare = other, sum = 0;
    for (int step = 0; step < steps; step++) {
        tile[threadIdx.x] = data[step * 256 + threadIdx.x];
        __syncthreads();
        sum += tile[255 - threadIdx.x];
        float* used = tile;
        tile = spare;
        spare = used;
    }
    __syncthreads();
    data[threadIdx.x] = sum;
}
__global__ void scalesPivotRow(float* a, int n, int k) {
    float pivot = a[k * n + k];
    for (int j = threadIdx.x; j < n; j += blockDim.x) a[k * n + j] /= pivot;  // WANT
}
__global__ void sparesPivot(float* a, int n, int k) {
    float pivot = a[k * n + k];
    for (int j = threadIdx.x; j < n; j += blockDim.x)
        if (j != k) a[k * n + j] /= pivot;
}
void launchesSwapsAndPivots(float* a, int n, int k) {
    swapsBuffers<<<1, 256>>>(a, n);
    swapsWithOneBarrier<<<1, 256>>>(a, n);
    scalesPivotRow<<<1, 256>>>(a, n, k);
    sparesPivot<<<1, 256>>>(a, n, k);
}

__global__ void raisesFlagThatEndsLoop(const int* in, int* out, int rows) {
    __shared__ int found;
    if (threadIdx.x == 0) found = 0;
    __syncthreads();
    for (int row = 0; row < rows && !found; row++) {
        if (in[row * 256 + threadIdx.x]) found = 1; // WANT
        __syncthreads();
    }
}
__global__ void waitsBeforeRaisingFlag(const int* in, int* out, int rows) {
    __shared__ int found;
    if (threadIdx.x == 0) found = 0;
    __syncthreads();
    for (int row = 0; row < rows && !found; row++) {
        __syncthreads();
        if (in[row * 256 + threadIdx.x]) found = 1;
        __syncthreads();
    }
}
