#include "common.cuh"

__global__ void oneFloatOn(float* o) { *o = ((float4*)(o + 1))->x; }  // WANT
__global__ void oddRows(const float* table, float4* out) {
    out[threadIdx.x] = *reinterpret_cast<const float4*>(table + threadIdx.x * 129);  // WANT
}
__global__ void narrowFirst(double* out) {
    extern __shared__ __align__(8) unsigned char pool[];
    int* counts = reinterpret_cast<int*>(pool);
    double* sums = reinterpret_cast<double*>(counts + 21);  // WANT
    *out = sums[threadIdx.x];
}
__global__ void givenAnOffset(const float* in, float2* out) {
    *out = reinterpret_cast<const float2*>(in)[threadIdx.x];  // WANT
}

__global__ void paddedRows(const float* table, float4* out) {
    out[threadIdx.x] = *reinterpret_cast<const float4*>(table + threadIdx.x * 132);
}
__global__ void anyWidth(const float* table, float4* out, int width) {
    out[threadIdx.x] = *reinterpret_cast<const float4*>(table + threadIdx.x * width);
}
__global__ void everyFourth(const float* in, float4* out) {
    if (threadIdx.x % 4 == 0) *out = *reinterpret_cast<const float4*>(in + threadIdx.x);
}
__global__ void testsThePointer(const float* in, float4* out) {
    const float* own = in + threadIdx.x;
    if (reinterpret_cast<size_t>(own) % 16 == 0) *out = *reinterpret_cast<const float4*>(own);
}
__global__ void triples(const float* in, float3* out) { *out = *reinterpret_cast<const float3*>(in + threadIdx.x * 3); }
__global__ void offsetsCancel(const float* in, float2* out) { *out = *reinterpret_cast<const float2*>(in + 1); }
__device__ float2 pairAfter(const float* p) { return *reinterpret_cast<const float2*>(p + 1); }

void launches(float* in, float4* quads, float2* pairs, int width) {
    oddRows<<<1, 64>>>(in, quads);
    givenAnOffset<<<1, 64>>>(in + 1, pairs);
    paddedRows<<<1, 64>>>(in, quads);
    anyWidth<<<1, 64>>>(in, quads, width);
    everyFourth<<<1, 64>>>(in, quads);
    testsThePointer<<<1, 64>>>(in, quads);
    offsetsCancel<<<1, 1>>>(in + 1, pairs);
}

__global__ void paddedTile(const uint4* in) {
    __shared__ __align__(16) short tile[32][33];
    *reinterpret_cast<uint4*>(&tile[threadIdx.x][0]) = *in;  // WANT
}
__global__ void rowsWithATail(const float* in, float* sum, int cols) {
    const float* row = in + blockIdx.x * cols;
    for (int i = threadIdx.x; i < cols / 4; i += blockDim.x) atomicAdd(sum, reinterpret_cast<const float4*>(row)[i].w);  // WANT
    for (int i = cols / 4 * 4 + threadIdx.x; i < cols; i += blockDim.x) atomicAdd(sum, row[i]);
}
__global__ void oneRowWithATail(const float* in, float* sum, int n) {
    for (int i = threadIdx.x; i < n / 4; i += blockDim.x) atomicAdd(sum, reinterpret_cast<const float4*>(in)[i].w);
    for (int i = n / 4 * 4 + threadIdx.x; i < n; i += blockDim.x) atomicAdd(sum, in[i]);
}
__global__ void afterAnyCount(double* out, int bins) {
    extern __shared__ __align__(8) int tallies[];
    double* sums = reinterpret_cast<double*>(tallies + bins);  // WANT
    *out = sums[threadIdx.x];
}
__global__ void afterAnEvenCount(double* out, int bins) {
    extern __shared__ __align__(8) int tallies[];
    double* sums = reinterpret_cast<double*>(tallies + (bins + 1) / 2 * 2);
    *out = sums[threadIdx.x];
}
void launchesAnyCount(float* in, float* sum, double* out, int rows, int cols) {
    rowsWithATail<<<rows, 64>>>(in, sum, cols);
    oneRowWithATail<<<1, 64>>>(in, sum, cols);
    afterAnyCount<<<1, 64, 4 * cols + 512>>>(out, cols);
    afterAnEvenCount<<<1, 64, 4 * cols + 516>>>(out, cols);
}

__global__ void pairInRegisters(const float2* in, float* out) {
    float held[4] = {};  // WANT hint
    *reinterpret_cast<float2*>(&held[1]) = in[threadIdx.x];
    out[threadIdx.x] = held[1] + held[2];
}
__global__ void alignedPairs(const float2* in, float* out) {
    alignas(8) float held[2];
    *reinterpret_cast<float2*>(held) = in[threadIdx.x];
    out[threadIdx.x] = held[0] + held[1];
}

template <int warps> __global__ void afterTheSums(const float4* in, float* out) {
    __shared__ float sums[warps];
    __shared__ float tile[128];
    reinterpret_cast<float4*>(tile)[threadIdx.x] = in[threadIdx.x];  // WANT
    sums[threadIdx.x % warps] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x] + sums[0];
}
__global__ void afterAPaddedFlag(const float4* in, float* out) {
    __shared__ char flag;
    __shared__ double total;
    __shared__ int neverRead;
    __shared__ float tile[128];  // WANT hint
    reinterpret_cast<float4*>(tile)[threadIdx.x] = in[threadIdx.x];
    flag = total = neverRead = 1;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x] + flag + total;
}
__global__ void alignedAfterAFlag(const float4* in, float* out) {
    __shared__ int flag;
    __shared__ __align__(16) float tile[128];
    extern __shared__ float rest[];
    reinterpret_cast<float4*>(tile)[threadIdx.x] = reinterpret_cast<float4*>(rest)[threadIdx.x] = in[threadIdx.x];
    flag = 1;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x] + flag;
}
void launchesTiles(const float4* in, float* out) {
    afterTheSums<4><<<1, 32>>>(in, out);
    afterTheSums<3><<<1, 32>>>(in, out);
    afterAPaddedFlag<<<1, 32>>>(in, out);
    alignedAfterAFlag<<<1, 32, 512>>>(in, out);
}

template <typename T> struct Room {
    char bytes[4 * sizeof(T)];
    __device__ T* items() { return reinterpret_cast<T*>(bytes); }  // WANT
};
template <typename T> struct AlignedRoom {
    alignas(T) char bytes[4 * sizeof(T)];
    __device__ T* items() { return reinterpret_cast<T*>(bytes); }
};
struct alignas(16) AlignedQuad {
    float parts[4];
    __device__ float4* whole() { return (float4*)parts; }
};
struct Quad {
    float parts[4];
    __device__ float4* whole() { return (float4*)parts; }  // WANT
    __device__ int* bits() { return (int*)parts; }
};
struct BytesAfterADouble {
    double first;
    char bytes[8];
    __device__ double* second() { return (double*)bytes; }
};

double* weightsIn(char* workspace, int num_items) { return reinterpret_cast<double*>(workspace + num_items * sizeof(int)); }  // WANT
int* labelsIn(char* workspace, int num_items) { return reinterpret_cast<int*>(workspace + num_items * sizeof(double)); }
double* weightsAfterPadding(char* workspace, int num_items) {
    num_items += num_items % 2;
    return reinterpret_cast<double*>(workspace + num_items * sizeof(int));
}
template <typename math_t> __global__ void sumsAfterTallies(math_t* out, int n_bins) {
    extern __shared__ __align__(8) int tallies[];
    math_t* sums = (math_t*)&tallies[n_bins];  // WANT
    *out = sums[threadIdx.x];
}

__global__ void pickedAtRunTime(const float4* in, const int* which, float* out) {
    float held[8];  // WANT
    reinterpret_cast<float4*>(held)[0] = in[0];
    reinterpret_cast<float4*>(held)[1] = in[1];
    *out = held[which[threadIdx.x]];
}

template <int warps> struct Staged { float sums[warps]; float tile[128]; };
template <int warps> struct Padded { float totals[warps]; alignas(16) float rows[128]; };
struct TileFirst { float cells[128]; float sum; };
template <int warps> __global__ void stages(const float4* in) {
    __shared__ Padded<warps> padded;
    __shared__ TileFirst first;
    __shared__ Staged<warps> staged;
    *reinterpret_cast<float4*>(&padded.rows[4 * threadIdx.x]) = in[threadIdx.x];
    *reinterpret_cast<float4*>(&first.cells[4 * threadIdx.x]) = in[threadIdx.x];
    *reinterpret_cast<float4*>(&staged.tile[4 * threadIdx.x]) = in[threadIdx.x];  // WANT
}

template <typename T> __device__ T passedThroughBytes(T value) {
    __shared__ char bytes[32 * sizeof(T)];  // WANT hint
    return reinterpret_cast<T*>(bytes)[threadIdx.x] = value;
}
template <typename T> __device__ T passedThroughAlignedBytes(T value) {
    __shared__ __align__(16) char bytes[32 * sizeof(T)];
    return reinterpret_cast<T*>(bytes)[threadIdx.x] = value;
}
template <typename T> __global__ void onlyBytes(T* out) {
    __shared__ char bytes[32 * sizeof(T)];  // WANT hint
    out[threadIdx.x] = reinterpret_cast<T*>(bytes)[threadIdx.x];
}

double* weightsAfterAStep(char* next, int num_items) {
    const size_t labelBytes = num_items * sizeof(int);
    next += labelBytes;
    return reinterpret_cast<double*>(next);  // WANT
}
double* weightsAfterTwoSteps(char* next, int num_items) {
    next += num_items * sizeof(int);
    next += num_items * sizeof(float);
    return reinterpret_cast<double*>(next);
}
double* weightsAfterRoundedBytes(char* workspace, int num_items) {
    size_t labelBytes = num_items * sizeof(int);
    labelBytes += labelBytes % 8;
    return reinterpret_cast<double*>(workspace + labelBytes);
}

__global__ void tripleAsQuad(const float* points, float* lengths, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) lengths[i] = reinterpret_cast<const float4*>(points + 3 * i)->x;  // WANT
}
struct Totals { int* count; long long* sum; };
template <class T> __global__ void addUp(T* total) { total[threadIdx.x] += 1; }
__global__ void addUpBoth(Totals totals) { totals.sum[threadIdx.x] += *totals.count; }
__global__ void readsBytes(const double* packed, char* out) { *out = *reinterpret_cast<const char*>(packed); }
void carvedOnTheHost(char* workspace, float* samples, int rows) {
    addUp<<<1, 1>>>((double*)(workspace + 3 * sizeof(float)));  // WANT
    addUp<<<1, 1>>>((double*)(workspace + rows * sizeof(double) + 1));  // WANT
    addUpBoth<<<1, 1>>>(Totals{(int*)workspace, (long long*)(workspace + sizeof(int))});  // WANT
    addUp<<<1, 1>>>((double*)(workspace + 4 * sizeof(float)));
    addUp<<<1, 1>>>((double*)(workspace + rows + 1));
    addUp<<<1, 1>>>(samples + 1);
    readsBytes<<<1, 1>>>((double*)(workspace + 1), workspace);
}

static void addsAfterHeader(char* record) { addUp<<<1, 1>>>((double*)(record + 4)); }
void shiftsRecord(char* workspace) { addsAfterHeader(workspace + 4); }
