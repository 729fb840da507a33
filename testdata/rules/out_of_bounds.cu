#include "common.cuh"

__constant__ float weights[5];

__global__ void local(float* out) {
    float a[4];
    a[4] = 1;  // WANT
    *out = a[0];
}
__global__ void inclusiveLoop(float* out) {
    for (int k = 0; k <= 5; ++k) *out += weights[k];  // WANT
}
__global__ void smallTile(float* out) {
    __shared__ float tile[128];
    tile[threadIdx.x] = 1;  // WANT
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x];
}
__global__ void crossedTile(float* out) {
    __shared__ float tile[8][32];
    tile[threadIdx.x][threadIdx.y] = *out;  // WANT
}
__global__ void beforeTheStart(float* out) {
    __shared__ float s[256];
    int t = threadIdx.x;
    *out = s[t - 1];  // WANT
}
__global__ void noRoomForHalo(float* out) {
    extern __shared__ float window[];
    window[threadIdx.x + 2] = *out;  // WANT
}
__global__ void literalGrid(float* out) {
    out[blockIdx.x * 256 + threadIdx.x] = 1;  // WANT
}
__global__ void wideView(float* out) {
    __shared__ float s[256];
    reinterpret_cast<float4*>(s)[threadIdx.x] = make_float4(*out, 0, 0, 0);  // WANT
}
template <int Warps>
__global__ void perWarp(float* out) {
    __shared__ float partial[Warps];
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = *out;  // WANT
}
__device__ void put(float* cells, int at) { cells[at] = 0; }
__global__ void throughAHelper() {
    __shared__ float cells[64];
    put(cells, threadIdx.x);  // WANT
}
struct Stage {
    int keys[32];
    float values[32];
};
__global__ void inAStruct() {
    __shared__ Stage stage;
    stage.keys[threadIdx.x] = 0;  // WANT
}
__global__ void dataOfAnySize(float* out, int n) {
    __shared__ float s[100];
    if (blockIdx.x * blockDim.x + threadIdx.x < n) s[threadIdx.x] = *out;  // WANT
}
__global__ void widerStride(float* out) {
    __shared__ float boxes[64 * 5];
    if (threadIdx.x < 64) boxes[threadIdx.x * 6] = *out;  // WANT
}
__global__ void __launch_bounds__(256) asLargeAsAllowed(float* out) {
    __shared__ float s[128];
    s[threadIdx.x] = *out;  // WANT hint
}
__global__ void assertedBlock(float* out) {
    __shared__ float s[128];
    assert(blockDim.x == 256);
    s[threadIdx.x] = *out;  // WANT
}
__global__ void pairs(float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[2 * i] = 0;  // WANT
}
__global__ void onNewerGPUs(float* out) {
    float a[2] = {};
#if __CUDA_ARCH__ >= 700
    a[2] = 1;  // WANT
#endif
    *out = a[0];
}
__global__ void narrowerElements(float4* out, int rounds) {
    extern __shared__ float4 bodies[];
    for (int round = 0; round < rounds; ++round) bodies[threadIdx.x] = out[round];  // WANT
}
__global__ void forOneCase(float* out) {
    __shared__ float s[256];
    s[threadIdx.x] = *out;  // WANT
}
template <int Items>
__global__ void onlyInstantiated(float* out) {
    float items[4];
    for (int k = 0; k < Items; ++k) items[k] = out[k];  // WANT
    *out = items[0];
}
template __global__ void onlyInstantiated<4>(float*);
template __global__ void onlyInstantiated<8>(float*);
__global__ void secondHalf(float* half) {
    half[threadIdx.x] = 0;  // WANT
}

void launchFaulty(float* out, int n, int threads) {
    float *thousand, *each;
    cudaMalloc(&thousand, 1000 * sizeof(float));
    cudaMalloc(&each, n * sizeof(float));
    smallTile<<<1, 256>>>(out);
    crossedTile<<<1, dim3(32, 8)>>>(out);
    noRoomForHalo<<<1, threads, threads * sizeof(float)>>>(out);
    literalGrid<<<4, 256>>>(thousand);
    wideView<<<1, 128>>>(out);
    perWarp<4><<<1, 256>>>(out);
    throughAHelper<<<1, 128>>>();
    inAStruct<<<1, 64>>>();
    dataOfAnySize<<<CEIL_DIV(n, 128), 128>>>(out, n);
    pairs<<<CEIL_DIV(n, 128), 128>>>(each, n);
    narrowerElements<<<1, threads, threads * sizeof(float3)>>>((float4*)out, n);
    switch (threads) {
    case 256: forOneCase<<<1, threads>>>(out); break;
    case 512: forOneCase<<<1, threads>>>(out); break;
    }
    secondHalf<<<1, 512>>>(thousand + 500);
}

void copyInChunks(const float* host, int n) {
    float *thousand, *each;
    cudaMalloc(&thousand, 1000 * sizeof(float));
    cudaMalloc(&each, n * sizeof(float));
    for (int at = 0; at < 1000; at += 256)
        cudaMemcpy(thousand + at, host, 256 * sizeof(float), cudaMemcpyHostToDevice);  // WANT
    cudaMemset(each + n, 0, sizeof(float));  // WANT

    for (int at = 0; at < 1000; at += 250) cudaMemcpy(thousand + at, host, 250 * sizeof(float), cudaMemcpyHostToDevice);
    for (int at = 0; at < 1000; at += 256) cudaMemset(thousand + at, 0, min(256, 1000 - at) * sizeof(float));
    for (int at = 0; at < n; at += 256) cudaMemset(each + at, 0, 256 * sizeof(float));
    for (int at = 0; at < 2000; at += 500) {
        cudaMemset(thousand + at, 0, 500 * sizeof(float));
        if (at == 500) break;
    }
    cudaMemset(each + n - 1, 0, sizeof(float));
}

__global__ void anyBlock(float* out) {
    __shared__ float s[16];
    s[threadIdx.x] = *out;
}
__global__ void countFromOutside(float* out, int count) {
    float a[8];
    for (int k = 0; k < count; ++k) a[k] = out[k];
    if (count > 8) *out = a[count - 8];
}
__global__ void stoppedByData(const int* keys) {
    __shared__ int bins[16];
    bins[keys[threadIdx.x]] = 0;
    for (int k = 0; keys[k] != 0; ++k) bins[k] = 1;
    if (keys[threadIdx.x] > 0) bins[threadIdx.x] = 2;
}
__global__ void leavesEarly(float* out) {
    float a[4];
    for (int k = 0; k < 100; ++k) {
        a[k] = 0;
        if (k == 3) break;
    }
    for (unsigned k = 3; k > 0; --k) a[k] = 1;
    for (int k = 0; k != 4; ++k) a[k] = 2;
    for (short k = threadIdx.x; k < 4; k += blockDim.x) a[k] = 3;
    *out = a[0];
}
__global__ void flattened(float* out) {
    __shared__ float tile[16][16];
    tile[0][threadIdx.x] = *out;
    const float* end = &tile[16][0];
    *out = end - tile[0];
}
#define WIDEST 128
template <int Threads>
__global__ void deadBranch(float* out) {
    __shared__ float s[Threads];
    if (Threads >= 512 && threadIdx.x < 256) s[threadIdx.x] += s[threadIdx.x + 256];
#if WIDEST > 512
    s[512] = 0;
#endif
}
__global__ void narrowIndex(float* out) {
    __shared__ float s[256];
    s[(unsigned char)threadIdx.x] = *out;
    unsigned before = threadIdx.x - 1;
    if (before < 256) s[before] = 0;
}
__device__ int clamped(int i, int last) {
    if (i > last) return last;
    return i;
}
__global__ void clampedByHelper(float* out) {
    __shared__ float s[100];
    *out = s[clamped(threadIdx.x, 99)];
}
__global__ void unrelatedSizes(float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 0;
}
__global__ void sizedByTheBuild(float* out) {
#if __CUDA_ARCH__ < 700
    const int threads = 128;
#else
    const int threads = 256;
#endif
    __shared__ float s[threads];
    s[threadIdx.x] = *out;
}
__global__ void wholeBlocksOnly(float* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

void launchSound(float* out, const int* keys, int n, int capacity) {
    float *spare, *each;
    cudaMalloc(&spare, capacity * sizeof(float));
    cudaMalloc(&each, n * sizeof(float));
    stoppedByData<<<1, 256>>>(keys);
    leavesEarly<<<1, 256>>>(out);
    flattened<<<1, 256>>>(out);
    deadBranch<128><<<1, 128>>>(out);
    narrowIndex<<<1, 1024>>>(out);
    clampedByHelper<<<1, 256>>>(out);
    unrelatedSizes<<<CEIL_DIV(n, 128), 128>>>(spare, n);
    sizedByTheBuild<<<1, capacity > 0 ? 256 : 192>>>(out);
    wholeBlocksOnly<<<n / 128, 128>>>(each);
}

__global__ void slotForEachWarp(float* out) {
    __shared__ float partial[32];
    *out = partial[threadIdx.x];  // WANT
}
__global__ void slotForEachColumn(float* out) {
    extern __shared__ float columns[];
    columns[threadIdx.x] = *out;  // WANT
}
__global__ void givenTheRoundedCount(float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 0;  // WANT
}
__global__ void slotForEachThread(float* out) {
    extern __shared__ float columns[];
    columns[threadIdx.x] = *out;
}
void launchRounded(float* out, int n) {
    float* each;
    cudaMalloc(&each, n * sizeof(float));
    int threads = (n + 31) / 32 * 32;
    slotForEachWarp<<<1, min(n, 1024)>>>(out);
    slotForEachColumn<<<1, threads, n * sizeof(float)>>>(out);
    slotForEachThread<<<1, threads, threads * sizeof(float)>>>(out);
    givenTheRoundedCount<<<CEIL_DIV(n, 256), 256>>>(each, CEIL_DIV(n, 256) * 256);
}

#include <torch/extension.h>
template <class T> __global__ void stagesItsType(const T* in) {
    extern __shared__ unsigned char staged[];
    reinterpret_cast<T*>(staged)[threadIdx.x] = in[threadIdx.x];  // WANT
}
template <class T> __global__ void stagesFloats(const T* in) {
    extern __shared__ float floats[];
    floats[threadIdx.x] = in[threadIdx.x];  // WANT
}
template <class T> __global__ void stagesFloatsInEnough(const T* in) {
    extern __shared__ float floats[];
    floats[threadIdx.x] = in[threadIdx.x];
}
void dispatch(torch::Tensor t) {
    AT_DISPATCH_FLOATING_TYPES(t.scalar_type(), "wide", [&] {
        stagesItsType<scalar_t><<<1, 256, 256 * sizeof(float)>>>(t.data_ptr<scalar_t>());
        stagesFloatsInEnough<scalar_t><<<1, 256, 256 * sizeof(scalar_t)>>>(t.data_ptr<scalar_t>());
    });
    AT_DISPATCH_FLOATING_TYPES_AND_HALF(t.scalar_type(), "narrow", ([&] {
        stagesFloats<scalar_t><<<1, 256, 256 * sizeof(scalar_t)>>>(t.data_ptr<scalar_t>());
    }));
}

template <class Shape>
__global__ void onePassTooMany(const float* in, float* out, const int* wanted) {
    if (!wanted[threadIdx.x]) return;
    float held[Shape::items];
    for (int k = 0; k <= Shape::items; k++) held[k] = in[k];  // WANT
    out[threadIdx.x] = held[0];
}
template <class Shape>
__global__ void lastPassHeldBack(const float* in, float* out, int used) {
    float held[Shape::items];
    for (int k = 0; k <= Shape::items; k++)
        if (k < used) held[k] = in[k];
    out[threadIdx.x] = held[0];
}
__global__ void lengthAsASubscript(float* out, const int* wanted) {
    float corners[4] = {};
    if (wanted[threadIdx.x]) out[threadIdx.x] = corners[4];  // WANT
}
template <int Threads>
__global__ void halvesWithEveryThread(const float* in, float* out) {
    __shared__ float sums[Threads];
    sums[threadIdx.x] = in[threadIdx.x];
    for (int step = Threads / 2; step > 0; step >>= 1) {
        __syncthreads();
        sums[threadIdx.x] += sums[threadIdx.x + step];  // WANT
    }
    *out = sums[0];
}
template <int Length>
__global__ void halvesTwoForEachThread(const float* in, float* out) {
    __shared__ float sums[Length];
    sums[threadIdx.x] = in[threadIdx.x];
    sums[threadIdx.x + Length / 2] = 0;
    for (int step = Length / 2; step > 0; step >>= 1) {
        __syncthreads();
        sums[threadIdx.x] += sums[threadIdx.x + step];
    }
    *out = sums[0];
}
__global__ void shortArrayOfLiveBlocks(const int* live, float* out) {
    __shared__ float tile[64];
    if (!live[blockIdx.x]) return;
    tile[threadIdx.x] = 1;  // WANT
    __syncthreads();
    out[threadIdx.x] = tile[0];
}
__global__ void shortArrayOfLiveThreads(const int* live, float* out) {
    __shared__ float tile[64];
    if (live[threadIdx.x]) tile[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[0];
}
void launchesLiveOnes(const int* live, float* out) {
    shortArrayOfLiveBlocks<<<4, 128>>>(live, out);
    shortArrayOfLiveThreads<<<4, 128>>>(live, out);
}

#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/scan.h>
#include <thrust/tabulate.h>
#include <map>
#include <string>

namespace ranges {
using Ints = thrust::device_vector<int>;
template <typename T> struct device_uvector {
    device_uvector(size_t, cudaStream_t);
    void resize(size_t, cudaStream_t);
    T* data() const;
    T* begin() const;
    T* end() const;
    size_t size() const;
};
struct device_buffer {
    device_buffer(size_t, cudaStream_t);
    void* data();
};
void* allocateScratch(size_t bytes);
void grow(thrust::device_vector<int>& values);
void consume(int* first, int* last);

void scans(int n, cudaStream_t stream) {
    device_uvector<int> sizes(n, stream), offsets(n + 1, stream), padded(n + 1, stream), totals(n, stream);
    thrust::exclusive_scan(thrust::device, sizes.begin(), sizes.begin() + n + 1, offsets.begin());  // WANT
    thrust::exclusive_scan(thrust::device, padded.begin(), padded.end(), offsets.begin());
    thrust::inclusive_scan(thrust::device, totals.begin(), totals.end(), offsets.begin() + 1);
    thrust::inclusive_scan(thrust::device, padded.begin(), padded.end(), totals.begin());  // WANT
}
void shorterOutput(const thrust::device_vector<int>& keys, const thrust::device_vector<int>& queries) {
    thrust::device_vector<int> places(queries.size() - 1), kept(keys.size() - 1);
    thrust::lower_bound(keys.begin(), keys.end(), queries.begin(), queries.end(), places.begin());  // WANT
    thrust::copy_if(keys.begin(), keys.end(), kept.begin(), [] __device__(int key) { return key > 0; });
}
void rawBuffers(int n, void* storage, size_t bytes, cudaStream_t stream) {
    int *counts, *starts;
    CHECK(cudaMalloc(&counts, n * sizeof(int)));
    CHECK(cudaMalloc(&starts, (n + 1) * sizeof(int)));
    cub::DeviceScan::ExclusiveSum(nullptr, bytes, counts, starts, n + 1);
    cub::DeviceScan::ExclusiveSum(storage, bytes, counts, starts, n + 1);  // WANT
    auto* scratch = static_cast<int*>(allocateScratch(sizeof(int) * n));
    thrust::fill_n(thrust::device, scratch, n + 2, 0);  // WANT
    device_buffer untyped(n * sizeof(int), stream), narrow(n * sizeof(int), stream);
    thrust::fill_n(thrust::device, static_cast<int*>(untyped.data()), n + 1, 0);  // WANT
    thrust::fill_n(thrust::device, static_cast<short*>(narrow.data()), 2 * n, 0);
}
void segments(const int* in, int* out, device_uvector<int> const& offsets, void* storage, size_t bytes) {
    const int count = offsets.size();
    cub::DeviceSegmentedReduce::Sum(storage, bytes, in, out, count - 1, offsets.data(), offsets.data() + 1);
    cub::DeviceSegmentedReduce::Sum(storage, bytes, in, out, count, offsets.data(), offsets.data() + 1);  // WANT
}
template <typename OffsetIt>
void segmentsBetween(const int* in, int* out, OffsetIt offsets_begin, OffsetIt offsets_end, void* storage, size_t bytes) {
    auto count = std::distance(offsets_begin, offsets_end);
    cub::DeviceSegmentedReduce::Max(storage, bytes, in, out, count, offsets_begin, offsets_begin + 1);  // WANT
}
int total(int n, const std::string& name, cudaStream_t stream) {
    device_uvector<int> offsets(n, stream);
    device_uvector<char> text(name.size() + 1, stream);
    int sum;
    CHECK(cudaMemcpy(&sum, offsets.end() - 1, sizeof(int), cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(&sum, offsets.data() + n, sizeof(int), cudaMemcpyDeviceToHost));  // WANT
    CHECK(cudaMemcpy(text.data(), name.data(), (name.size() + 1) * sizeof(char), cudaMemcpyHostToDevice));
    return sum;
}
void lambdas(device_uvector<int> const& offsets, device_uvector<int> const& weights, int n, cudaStream_t stream) {
    auto zero = thrust::make_counting_iterator(0);
    device_uvector<int> lengths(offsets.size(), stream), steps(n, stream), gaps(n, stream);
    thrust::transform(thrust::device, zero, zero + offsets.size(), lengths.begin(),  // WANT
                      [starts = offsets.data()] __device__(int i) { return starts[i + 1] - starts[i]; });
    thrust::transform(thrust::device, zero, zero + weights.size(), gaps.begin(),
                      [w = weights.data(), last = weights.size() - 1] __device__(int i) { return i < last ? w[i + 1] : 0; });
    const int* step = steps.data();
    thrust::tabulate(thrust::device, gaps.begin(), gaps.end(), [=] __device__(int i) { return step[i] - step[i - 1]; });  // WANT
    thrust::for_each_n(thrust::device, zero, n + 1, [=, gap = gaps.data()] __device__(int i) {
        if (i == n) return;
        gap[i] = 0;
    });
}
struct SizeOfRow {
    const int* sizes;
    __device__ int operator()(int row) const { return sizes[row]; }
};
void computedIterators(int n, cudaStream_t stream) {
    device_uvector<int> sizes(n, stream), offsets(n + 1, stream), keys(n + 1, stream), values(n, stream);
    auto size = thrust::make_transform_iterator(thrust::make_counting_iterator(0), SizeOfRow{sizes.data()});
    thrust::exclusive_scan(thrust::device, size, size + n, offsets.begin());
    thrust::exclusive_scan(thrust::device, size, size + n + 1, offsets.begin());  // WANT
    auto pairs = thrust::make_zip_iterator(thrust::make_tuple(keys.begin(), values.begin()));
    thrust::fill(thrust::device, pairs, pairs + keys.size(), thrust::make_tuple(0, 0));  // WANT
}
void asserted(const Ints& starts, const Ints& sizes, Ints& out) {
    assert(starts.size() == sizes.size());
    thrust::exclusive_scan(sizes.begin(), sizes.begin() + starts.size() + 1, out.begin());  // WANT
}
struct Table {
    thrust::device_vector<int> rows;
    void build(int n) {
        rows.resize(n);
        thrust::fill_n(rows.begin(), n + 1, 0);  // WANT
    }
};
void changedLengths(int n, bool more) {
    thrust::device_vector<int> a(n), b(n), c(n), d(n), e(n);
    a.push_back(0);
    grow(b);
    if (more) c.resize(n + 1);
    auto& alias = d;
    alias.resize(n + 1);
    thrust::fill_n(a.begin(), n + 1, 0);
    thrust::fill_n(b.begin(), n + 1, 0);
    thrust::fill_n(c.begin(), n + 1, 0);
    thrust::fill_n(d.begin(), n + 1, 0);
    --n;
    thrust::fill_n(e.begin(), n + 1, 0);
}
void subscripts(int n, std::map<int, int>& ids) {
    thrust::device_vector<int> few(3), counted(n), tested(n);
    for (int i = 0; i < 10; i++) few[i] = i;  // WANT
    for (int i = 0; i <= n; ++i) counted[i] = i;  // WANT
    for (int i = 0; i <= n; ++i) if (i < n) tested[i] = i;
    ids[ids.size()] = 0;
}
void countsDown(int n, int mode) {
    thrust::device_vector<int> levels(n), chosen(n + 1);
    for (int i = n - 1; i >= 0; i--) levels[i] = i == n - 1 ? 0 : levels[i + 1] + 1;
    switch (mode) {
        case 0: chosen.resize(n); break;
        default: thrust::fill_n(chosen.begin(), n + 1, 0);
    }
}
void multiples(int n_rows, int n_cols, int n_planes, cudaStream_t stream) {
    device_uvector<int> cells(n_rows, stream), pairs(n_rows, stream), plane(n_rows, stream);
    thrust::fill_n(thrust::device, cells.data(), n_rows * n_cols, 0);  // WANT
    consume(pairs.data(), pairs.data() + 2 * n_rows);  // WANT
    if (n_planes == 1) thrust::fill_n(thrust::device, plane.data(), n_rows * n_planes, 0);
}

__global__ void differences(const int* offsets, int* lengths, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) lengths[i] = offsets[i + 1] - offsets[i];
}
__global__ void closes(int* offsets, int n, bool withTotal) {
    if (withTotal && threadIdx.x == 0) offsets[n] = 0;
}
__global__ void perQuery(int* best, int k) {
    for (int j = threadIdx.x; j < k; j += blockDim.x) best[blockIdx.x * k + j] = j;
}
void measure(const int* offsets, int* lengths, int n) { differences<<<CEIL_DIV(n, 256), 256>>>(offsets, lengths, n); }
void launches(int n, int k, int n_queries, cudaStream_t stream) {
    device_uvector<int> offsets(n, stream), whole(n + 1, stream), handed(n, stream), lengths(n, stream), best(k, stream), all(n_queries * k, stream);
    differences<<<CEIL_DIV(n, 256), 256>>>(offsets.data(), lengths.data(), n);  // WANT
    differences<<<CEIL_DIV(n, 256), 256>>>(whole.data(), lengths.data(), n);
    closes<<<1, 32>>>(lengths.data(), n, false);
    measure(handed.data(), lengths.data(), n);  // WANT
    perQuery<<<n_queries, 128>>>(best.data(), k);  // WANT
    perQuery<<<n_queries, 128>>>(all.data(), k);
}
}

void underConditions(int n, const bool* isLive) {
    thrust::device_vector<int> keys(n), sizes(n), ranks(n), marks(n);
    thrust::counting_iterator<int> zero(0);
    int *key = keys.data().get(), *size = sizes.data().get(), *rank = ranks.data().get(), *mark = marks.data().get();
    thrust::for_each_n(thrust::device, zero, n, [=] __device__(int i) {  // WANT
        if (isLive[i] && (i == n || key[i] != key[i + 1])) mark[i] = 1;
    });
    thrust::for_each_n(thrust::device, zero, n + 1, [=] __device__(int i) {  // WANT
        if (i == 0) return;
        size[i] = 0;
    });
    thrust::for_each_n(thrust::device, zero, n, [=] __device__(int i) {
        if (isLive[i]) mark[i] = rank[i + 1];
        if (i + 1 == n || rank[i] != rank[i + 1]) mark[i] = i > 0 ? rank[i - 1] : 0;
    });
}

__global__ void sharedByGrid(const int* in, int* out, int n) {
    extern __shared__ int ownCells[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) ownCells[threadIdx.x] = in[i];
    __syncthreads();
    if (i < n) out[i] = ownCells[i / 32 * 32];  // WANT
}
__global__ void sharedByBlock(const int* in, int* out, int n) {
    extern __shared__ int ownCells[];
    int first = blockIdx.x * blockDim.x, i = first + threadIdx.x;
    if (i < n) ownCells[threadIdx.x] = in[i];
    __syncthreads();
    if (i < n) out[i] = ownCells[i - first] + ownCells[i % blockDim.x];
    if (i < 32) out[i] += ownCells[i];
}
__device__ int weightOf(const int* codes) {
    int table[4] = {1, 2, 4, 8}, code = codes[threadIdx.x], sum = 0;
    if (code < 4) sum += table[code];
    if (code <= 4) sum += table[code];  // WANT
    return sum;
}
void lengthsOfRows(const int* offsets, int* starts, int num_rows) {
    auto zero = thrust::make_counting_iterator(0);
    thrust::transform(thrust::device, zero, zero + num_rows, starts, [=] __device__(int i) { return offsets[i + 1] - offsets[i]; });
    thrust::transform(thrust::device, zero, zero + num_rows + 1, starts, [=] __device__(int i) { return offsets[i]; });
    thrust::transform(thrust::device, zero, zero + num_rows + 1, starts, [=] __device__(int i) { return offsets[i + 1] - offsets[i]; });  // WANT
}
struct column_view { int size() const; };
struct column_device_view {
    static column_device_view* create(column_view);
    __device__ bool is_null(int) const;
};
void nullsOfColumn(column_view column, int* flags) {
    auto zero = thrust::make_counting_iterator(0);
    auto owner = column_device_view::create(column);
    thrust::transform(thrust::device, zero, zero + column.size(), flags, [rows = *owner] __device__(int i) { return rows.is_null(i); });
    thrust::transform(thrust::device, zero, zero + column.size() + 1, flags, [rows = *owner] __device__(int i) { return rows.is_null(i); });  // WANT
}

// A block's width is chosen among numbers.
__global__ void sumsOfEightWarps(float* out) {
    __shared__ float sums[8];
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = 1;  // WANT
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}
template <int Threads>
__global__ void sumsOfItsWarps(float* out) {
    __shared__ float sums[Threads / 32];
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = 1;
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}
void choosesBlock(float* out, int rows, int width) {
    int threads = 128;
    if (width > 512) threads = 256;
    if (width > 2048) threads = 512;
    sumsOfEightWarps<<<rows, threads>>>(out);
    if (threads == 512) sumsOfItsWarps<512><<<rows, threads>>>(out);
    if (width <= 2048) sumsOfItsWarps<256><<<rows, threads>>>(out);
}

// A tally runs through nested loops.
template <int Radius>
__device__ float middleOfWindow(const float* in, int pitch) {
    float window[9];
    int filled = 0;
    for (int y = 0; y < 2 * Radius + 1; ++y)
        for (int x = 0; x < 2 * Radius + 1; ++x) window[filled++] = in[y * pitch + x];
    return window[filled / 2];
}
__global__ void narrowWindow(const float* in, float* out, int pitch) { *out = middleOfWindow<1>(in, pitch); }
__global__ void wideWindow(const float* in, float* out, int pitch) { *out = middleOfWindow<2>(in, pitch); }  // WANT
__global__ void onePastTheTally(const float* in, float* out) {
    float kept[4];
    int filled = 0;
    for (int k = 0; k < 4; ++k) kept[filled++] = in[k];
    out[0] = kept[filled - 1];
    out[1] = kept[filled];  // WANT
}
__global__ void tallyThatStops(const float* in, float* out) {
    float kept[4];
    int filled = 0;
    for (int y = 0; y < 3; ++y)
        for (int x = 0; x < 3; ++x) {
            if (filled == 4) break;
            kept[filled++] = in[3 * y + x];
        }
    *out = kept[3];
}

// Loaded subscripts that can just reach the length.
__constant__ float byByte[255], byMaskedWord[255], byLevel[16], byLetter[26], byAxis[3], byTestedByte[255], byEveryByte[256];
__global__ void looksUp(const unsigned char* bytes, const int* words, float* out) {
    int byte = bytes[threadIdx.x], word = words[threadIdx.x];
    float sum = byByte[byte];  // WANT
    sum += byMaskedWord[word >> 8 & 0xff];  // WANT
    sum += byLevel[min(word / 10, 16)];  // WANT
    sum += byLetter[byte] + byAxis[word & 3] + byEveryByte[byte] + byEveryByte[min(word, 255)];
    if (byte != 255) sum += byTestedByte[byte];
    out[threadIdx.x] = sum;
}

// A result for each block, in a buffer for the whole blocks alone.
__global__ void marksEachBlock(int* marks) {
    if (threadIdx.x == 0) marks[blockIdx.x] = 1;  // WANT
}
__global__ void marksWholeBlocks(int* marks, int n) {
    if (threadIdx.x == 0 && blockIdx.x < n / 128) marks[blockIdx.x] = 1;
}
__global__ void marksWithRoom(int* marks) {
    if (threadIdx.x == 0) marks[blockIdx.x] = 1;
}
void sizesByWholeBlocks(int n) {
    int *tight, *roomy;
    cudaMalloc(&tight, (n >> 7) * sizeof(int));
    cudaMalloc(&roomy, (n / 128 + 1) * sizeof(int));
    marksEachBlock<<<(n + 127) / 128, 128>>>(tight);
    marksWholeBlocks<<<(n + 127) / 128, 128>>>(tight, n);
    marksWithRoom<<<(n + 127) / 128, 128>>>(roomy);
}

__global__ void looksUpResidue(const unsigned char* bytes, float* out) {
    unsigned char residue = (bytes[threadIdx.x] + 7) % 255, half = bytes[threadIdx.x] & 127;
    out[threadIdx.x] = byByte[residue] + byByte[half];
}

namespace ranges {
void copiesIntoTooLittle(const float* host, int* source, int n, cudaStream_t stream) {
    using Word = int64_t;
    device_buffer bytes(n, stream), floats(n * sizeof(float), stream);
    device_uvector<Word> words(n, stream);
    device_uvector<int> numbers(n, stream);
    std::vector<int> shorter(n - 1), none, grown;
    grown.resize(n);
    cudaMemcpyAsync(bytes.data(), host, n * sizeof(float), cudaMemcpyHostToDevice, stream); // WANT
    cudaMemcpyAsync(floats.data(), host, n * sizeof(float), cudaMemcpyHostToDevice, stream);
    cudaMemsetAsync(words.data(), 0, 2 * words.size() * sizeof(int64_t), stream);                                  // WANT
    cudaMemcpyAsync(shorter.data(), numbers.data(), numbers.size() * sizeof(int), cudaMemcpyDeviceToHost, stream); // WANT
    cudaMemcpy(none.data(), source, n * sizeof(int), cudaMemcpyDeviceToHost);                                      // WANT
    cudaMemcpy(grown.data(), source, n * sizeof(int), cudaMemcpyDeviceToHost);
}

void scansIntoNothing(int n) {
    thrust::device_vector<int> in(n), other(n), out, later, unused;
    grow(later);
    thrust::inclusive_scan(in.begin(), in.end(), out.begin()); // WANT
    thrust::inclusive_scan(in.begin(), in.end(), later.begin());
    thrust::inclusive_scan(unused.begin(), unused.end(), unused.begin());
    thrust::inclusive_scan(in.begin(), other.end(), other.begin()); // WANT
}
} // namespace ranges
