#include <cuda/atomic>
#include <memory>
#include <torch/extension.h>
#include "common.cuh"

__global__ void adds(float* sum) { sum[threadIdx.x] += 1; }
__global__ void counts(float* total, const float* in) { if (expf(in[threadIdx.x]) > in[0]) atomicAdd(total, 1); }
__global__ void copies(float* out, const float* in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void least(int* best) { atomicMin(best, (int)threadIdx.x); }
__global__ void setsThenAdds(float* sum) { sum[threadIdx.x] = 0; sum[threadIdx.x] += 1; }
__global__ void exchanges(float* flag) { atomicExch(flag, 1.0f); }
__global__ void blends(float* y, float beta) { y[threadIdx.x] = 1 + beta * y[threadIdx.x]; }
__global__ void addsIf(float* y, bool accumulate) { y[threadIdx.x] = accumulate ? y[threadIdx.x] + 1 : 1; }
__global__ void scans(float* y) { for (int i = 0; i < 8; ++i) { float last = i ? y[i - 1] : 0; y[i] = last + 1; } }
void fillElsewhere(float* p);

#define FRESH(p) float* p; CHECK(cudaMalloc(&p, 128))
#define FETCH(p) CHECK(cudaMemcpy(host, p, 128, cudaMemcpyDeviceToHost))

void wrong(float* host, float* in) {
    float *sum, *total;
    int* best;
    CHECK(cudaMalloc(&sum, 32 * sizeof(float)));
    CHECK(cudaMalloc((void**)&total, 128));
    CHECK(cudaMalloc(&best, 128));
    FRESH(source); FRESH(target);
    adds<<<1, 32>>>(sum);  // WANT
    counts<<<1, 32>>>(total, in);  // WANT
    least<<<1, 32>>>(best);  // WANT
    copies<<<1, 32>>>(target, source);  // WANT
    FETCH(sum); FETCH(total); FETCH(best); FETCH(target);
}
void writtenByTheKernel(float* host) {
    FRESH(a); FRESH(b); FRESH(c); FRESH(d); FRESH(e);
    setsThenAdds<<<1, 32>>>(a);
    exchanges<<<1, 32>>>(b);
    blends<<<1, 32>>>(c, 0.0f);
    addsIf<<<1, 32>>>(d, false);
    scans<<<1, 1>>>(e);
    FETCH(a); FETCH(b); FETCH(c); FETCH(d); FETCH(e);
}
void writtenByTheHost(float* host, bool first) {
    FRESH(a); FRESH(b); FRESH(c); FRESH(d); FRESH(e);
    CHECK(cudaMemset(a, 0, 128));
    fillElsewhere(b);
    CHECK(cudaMemset(first ? c : d, 0, 128));
    float* all[] = {e};
    for (float* each : all) CHECK(cudaMemset(each, 0, 128));
    adds<<<1, 32>>>(a);
    adds<<<1, 32>>>(b);
    if (first) adds<<<1, 32>>>(c);
    adds<<<1, 32>>>(e);
    FETCH(a); FETCH(b); FETCH(c); FETCH(e);
}
void writtenByAnEarlierPass(float* host) {
    FRESH(state);
    for (int step = 0; step < 4; ++step) {
        if (step > 0) adds<<<1, 32>>>(state);
        else setsThenAdds<<<1, 32>>>(state);
    }
    FETCH(state);
}
void warmsUp(float* host) {
    FRESH(sum);
    adds<<<1, 32>>>(sum);
    CHECK(cudaMemset(sum, 0, 128));
    adds<<<1, 32>>>(sum);
    FETCH(sum);
}
void onlyTimed() {
    FRESH(scratch);
    adds<<<1, 32>>>(scratch);
}

__global__ void histogram(const int* keys, int* out) {
    __shared__ int bins[32];
    __shared__ float sums[32];
    atomicAdd(&bins[keys[threadIdx.x]], 1);  // WANT
    sums[threadIdx.x] += 1;  // WANT
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x] + sums[threadIdx.x];
}
__device__ void clear(float* p) { p[threadIdx.x] = 0; }
__device__ void clearDynamic() { extern __shared__ float same[]; same[threadIdx.x] = 0; }
__global__ void sharedAndWritten(float* out, bool odd) {
    __shared__ float helped[32], carried[32], left[32], right[32];
    extern __shared__ float dynamic[];
    clear(helped);
    clearDynamic();
    (odd ? left : right)[threadIdx.x] = 0;
    __syncthreads();
    out[threadIdx.x] = helped[0] + dynamic[0] + (odd ? left[0] : right[0]);
    for (int i = 0; i < 4; ++i) {
        if (i > 0) out[threadIdx.x] += carried[threadIdx.x];
        carried[threadIdx.x] = i;
    }
}

__global__ void addsUp(const float* in, float* total) { atomicAdd(total, in[threadIdx.x]); }
torch::Tensor emptyTensor(torch::Tensor x) {
    auto total = torch::empty({1}, x.options());  // WANT
    if (x.numel() == 0) return total;
    auto cleared = torch::empty({1}, x.options());
    CHECK(cudaMemset(cleared.data_ptr<float>(), 0, 4));
    addsUp<<<1, 32>>>(x.data_ptr<float>(), total.data_ptr<float>());
    addsUp<<<1, 32>>>(x.data_ptr<float>(), cleared.data_ptr<float>());
    return total;
}
template <typename T> struct device_uvector {
    device_uvector(size_t, cudaStream_t);
    void resize(size_t, cudaStream_t);
    T* data();
};
void emptyContainer(const float* in, cudaStream_t s) {
    device_uvector<float> total(1, s);  // WANT
    float* raw = total.data();
    addsUp<<<1, 32, 0, s>>>(in, raw);
}

__global__ void slopes(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n) out[i] = in[i] - in[i - 1];
}
float withoutItsBorder(const float* in, float* h, int n) {
    float *out, sum = 0;
    CHECK(cudaMalloc(&out, n * sizeof(float)));
    slopes<<<(n + 31) / 32, 32>>>(in, out, n);
    CHECK(cudaMemcpy(h, out, n * sizeof(float), cudaMemcpyDeviceToHost));  // WANT
    for (int i = 0; i < n; ++i) sum += h[i];
    return sum;
}

template <bool alone> __global__ void bindsReferences(int* out) {
    __shared__ int chosen, braced, viewed, unset;
    int own = 0;
    int& first(alone ? own : chosen);
    int& second{braced};
    const int& third = alone ? own : viewed;
    int& fourth(unset);
    first = second = viewed = 1;
    out[0] = fourth = first + second + third;
}
__global__ void copiesInParentheses(int* out) {
    __shared__ int copied;
    int copy(copied);  // WANT
    out[0] = copy;
}
__global__ void keepsItsSharedMemory() {
    __shared__ int kept;
    asm("" : "+r"(kept));
}

__global__ void neverSet(float* out, const float* bounds, int n) {
    __shared__ float low;
    __shared__ float step;
    if (threadIdx.x == 0) step = bounds[1] - bounds[0];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = (out[i] - low) / step;  // WANT
}
template <typename T> __global__ void ofAnyType(T* out) {
    __shared__ T total;
    atomicAdd(&total, out[threadIdx.x]);  // WANT
    __syncthreads();
    out[0] = total;
}
#define START_AT_ZERO() hidden = 0
__global__ void localSums(float* out, const float* in, int n) {
    float sum, largest, late, hidden, partial[4];
    START_AT_ZERO();
    for (int i = 0; i < n; i++) {
        sum += in[i];                     // WANT
        largest = fmaxf(largest, in[i]);  // WANT
        partial[i % 4] += in[i];          // WANT
        hidden += in[i];
        if (i > 0) late += in[i];
        else late = in[i];
    }
    out[threadIdx.x] = sum + largest + late + hidden + partial[0];
}
__global__ void clearsOnePart(int* out, int bins) {
    extern __shared__ int carved[];
    int* left = carved;
    int* right = left + bins;
    for (int i = threadIdx.x; i < bins; i += blockDim.x) left[i] = 0;
    __syncthreads();
    atomicAdd(&left[out[threadIdx.x]], 1);
    atomicAdd(&right[out[threadIdx.x]], 1);  // WANT
}
__global__ void clearsBothAtOnce(int* out, int bins) {
    extern __shared__ int carved[];
    int* left = carved;
    int* right = left + bins;
    for (int i = threadIdx.x; i < 2 * bins; i += blockDim.x) left[i] = 0;
    __syncthreads();
    atomicAdd(&right[out[threadIdx.x]], 1);
}

template <typename T> T* deviceAlloc(size_t elements);
template <typename T> T* deviceAllocZeroed(size_t elements);
template <typename T> struct device_scalar {
    explicit device_scalar(cudaStream_t stream);
    device_scalar(T value, cudaStream_t stream);
    T* data();
};
__global__ void countThreads(int* total) { atomicAdd(total, 1); }
void countsInPooledMemory(cudaStream_t stream) {
    int* pooled = deviceAlloc<int>(1);  // WANT
    int* zeroed = deviceAllocZeroed<int>(1);
    int* cleared = deviceAlloc<int>(1);
    device_scalar<int> unset(stream);  // WANT
    device_scalar<int> set(0, stream);
    CHECK(cudaMemsetAsync(cleared, 0, sizeof(int), stream));
    countThreads<<<1, 32, 0, stream>>>(pooled);
    countThreads<<<1, 32, 0, stream>>>(zeroed);
    countThreads<<<1, 32, 0, stream>>>(cleared);
    countThreads<<<1, 32, 0, stream>>>(unset.data());
    countThreads<<<1, 32, 0, stream>>>(set.data());
}

template <typename T> __global__ void sumOfAnyType(T* out, int n) {
    T sum;
    int step;
    do {
        step = n / 2;
        sum += out[n -= step];  // WANT
    } while (step > 0);
    out[threadIdx.x] = sum;
}
void launchesWithAConfiguration(int* total, cudaStream_t stream) {
    cudaLaunchConfig_t partial, cleared = {};
    partial.gridDim = cleared.gridDim = 1;
    partial.blockDim = cleared.blockDim = 32;
    partial.dynamicSmemBytes = 0;
    partial.stream = stream;
    CHECK(cudaLaunchKernelEx(&partial, countThreads, total));  // WANT
    CHECK(cudaLaunchKernelEx(&cleared, countThreads, total));
}

template <typename F> void forEachIndex(int n, F body);
void addsLogarithms(const float* in, float* sums, int n) {
    for (int pass = 0; pass < 4; ++pass) forEachIndex(n, [=] __device__(int i) { sums[i] += logf(in[i]); });
}
void bySize(const float* in, float* sums, int n) {
    if (n <= 8) scale<<<1, 32>>>(sums, 0);
    else addsLogarithms(in, sums, n);
}
void byFlag(const float* in, float* sums, int n, bool accumulate) {
    if (accumulate) addsLogarithms(in, sums, n);
    else CHECK(cudaMemset(sums, 0, n * sizeof(float)));
}
void clearsFirst(const float* in, float* sums, int n) {
    CHECK(cudaMemset(sums, 0, n * sizeof(float)));
    addsLogarithms(in, sums, n);
}
void updatedInHelpers(const float* in, int n) {
    float* unset = deviceAlloc<float>(n);  // WANT
    float* flagged = deviceAlloc<float>(n);
    float* cleared = deviceAlloc<float>(n);
    bySize(in, unset, n);
    byFlag(in, flagged, n, false);
    clearsFirst(in, cleared, n);
    CHECK(cudaDeviceSynchronize());
}
void updatedInLambdas(const int* bins, int n, cudaStream_t s) {
    device_uvector<int> counts(n, s);  // WANT
    device_uvector<int> written(n, s);
    device_uvector<int> filled(n, s);
    forEachIndex(n, [bins, to = counts.data()] __device__(int i) { atomicAdd(to + bins[i], 1); });
    auto raw = written.data();
    forEachIndex(n, [=] __device__(int i) { raw[i] = 0; raw[i] += bins[i]; });
    forEachIndex(n, [to = filled.data()] __device__(int i) { to[i] = 0; });
    forEachIndex(n, [to = filled.data()] __device__(int i) { to[i] += 1; });
    CHECK(cudaStreamSynchronize(s));
}
struct Tally { int odd, even; };
__global__ void tally(const int* in, Tally* totals) {
    if (in[threadIdx.x] % 2) atomicAdd(&totals->odd, 1);
    else atomicAdd(&totals->even, 1);
}
template <typename T> device_uvector<T> ownedAlloc(size_t elements);
void updatedByFields(const int* in) {
    auto totals = ownedAlloc<Tally>(1);  // WANT
    tally<<<1, 32>>>(in, totals.data());
}
#define LAUNCH(kernel, ...) kernel<<<1, 32>>>(__VA_ARGS__)
__global__ void countsLarge(const int* in, int* total, int least) {
    if (least > 0 && in[threadIdx.x] > least) atomicAdd(total, 1);
}
void updatedByAMacro(const int* in, int least) {
    auto total = ownedAlloc<int>(1);  // WANT
    LAUNCH(countsLarge, in, total.data(), least);
}

// Sums in code that has no trace of its own.
using size_type = int;
__host__ __device__ inline double squaredLength(const double* v, int n) {
    double sum;
    for (int i = 0; i < n; ++i) sum += v[i] * v[i];  // WANT
    return sum;
}
__device__ inline size_type spacesIn(const char* text, int n) {
    size_type spaces, others;
    others = 0;
    for (int i = 0; i < n; ++i) {
        spaces += text[i] == ' ';  // WANT
        others += text[i] != ' ';
    }
    return spaces - others;
}
template <typename F> void forEachRow(int rows, F visit);
void sumsInALambda(const float* in, float* out, int rows) {
    forEachRow(rows, [=] __device__(int row) {
        float sum;
        for (int i = 0; i < 8; ++i) sum += in[8 * row + i];  // WANT
        out[row] = sum;
    });
}
__device__ void binsInAHelper(const int* keys, int* out) {
    __shared__ int bins[32];
    auto count = [&](int key) { atomicAdd(bins + key, 1); };  // WANT
    count(keys[threadIdx.x]);
    __syncthreads();
    atomicAdd(out + threadIdx.x, bins[threadIdx.x]);
}
__device__ void binsClearedBeforeTheCall(const int* keys, int* out) {
    __shared__ int bins[32];
    auto count = [&](int key) { atomicAdd(bins + key, 1); };
    bins[threadIdx.x] = 0;
    __syncthreads();
    count(keys[threadIdx.x]);
}
__global__ void clearsAfterEachPass(const int* keys, int* out, int passes) {
    __shared__ Tally bins[32];
    for (int pass = 0; pass < passes; ++pass) {
        atomicAdd(&bins[keys[pass]].odd, 1);  // WANT
        __syncthreads();
        out[threadIdx.x] = bins[threadIdx.x].odd;
        bins[threadIdx.x] = Tally{};
    }
}
__global__ void takesUpRegisters(float* out) {
    float ballast[64];
    for (int i = 0; i < 64; ++i)
        if (threadIdx.x > 1024) ballast[i] += out[i];
    for (int i = 0; i < 64; ++i)
        if (threadIdx.x > 1024) out[i] = ballast[i];
}

// Kernels that add through a pointer to a row, or in a helper, chosen by a flag of the owner.
__device__ void addTo(float* cell, float value) { atomicAdd(cell, value); }
__device__ void putIn(float* cell, float value) { *cell = value; }
__global__ void addsToRows(const float* in, float* sums) { float* row = sums + 8 * blockIdx.x; addTo(&row[threadIdx.x % 8], in[threadIdx.x]); }
__global__ void putsInRows(const float* in, float* sums) { float* row = sums + 8 * blockIdx.x; putIn(&row[threadIdx.x % 8], in[threadIdx.x]); }
void chosenByAFlag(const float* in, bool wide, cudaStream_t s) {
    device_uvector<float> sums(64, s);  // WANT
    device_uvector<float> cells(64, s);
    if (wide) addsToRows<<<8, 64, 0, s>>>(in, sums.data());
    if (wide) putsInRows<<<8, 64, 0, s>>>(in, cells.data());
}

// Shared memory of a device function holds what an earlier call left, but the first call finds nothing.
__device__ float sumsBeforeItSets(const float* in) {
    __shared__ float partial[32];
    for (int i = 0; i < 4; ++i) partial[threadIdx.x] += in[32 * i + threadIdx.x];  // WANT
    const float sum = partial[threadIdx.x];
    partial[threadIdx.x] = 0;
    return sum;
}
__device__ float setByTheFirstCall(const float* in, int call) {
    __shared__ float running[32];
    if (call > 0) running[threadIdx.x] += in[threadIdx.x];
    else running[threadIdx.x] = in[threadIdx.x];
    return running[threadIdx.x];
}

template <typename T> struct device_span {
    device_span(device_uvector<T>&);
    __device__ T& operator[](int) const;
    __device__ int size() const;
};
template <typename Step> __global__ void forEach(Step step) { step(threadIdx.x); }
__global__ void talliesInView(device_span<int> bins) { if (threadIdx.x < bins.size()) atomicAdd(&bins[threadIdx.x / 2], 1); }
__global__ void setsInView(device_span<int> bins) { bins[threadIdx.x] = bins.size(); }
__global__ void talliesByReference(int* bins) {
    cuda::atomic_ref<int, cuda::thread_scope_device> bin{bins[threadIdx.x / 2]};
    bin.fetch_add(1);
}
__global__ void setsByReference(int* bins) {
    cuda::atomic_ref<int, cuda::thread_scope_device> bin{bins[threadIdx.x]};
    bin.store(0);
    bin.fetch_add(1);
}
struct CountsInto {
    int* written;
    int* counted;
    __device__ void operator()(int i) const { written[i] = atomicAdd(counted, 1); }
};
void viewsAndFunctors(cudaStream_t stream) {
    device_uvector<int> viewed(32, stream), set(32, stream);  // WANT
    talliesInView<<<1, 32, 0, stream>>>(viewed);
    setsInView<<<1, 32, 0, stream>>>(set);
    device_uvector<int> referred(32, stream);  // WANT
    device_uvector<int> stored(32, stream);
    talliesByReference<<<1, 32, 0, stream>>>(referred.data());
    setsByReference<<<1, 32, 0, stream>>>(stored.data());
    device_uvector<int> places(32, stream);
    device_uvector<int> count(1, stream);  // WANT
    forEach<<<1, 32, 0, stream>>>(CountsInto{places.data(), count.data()});
    device_uvector<int> clearedLater(1, stream);
    CountsInto step{places.data(), clearedLater.data()};
    CHECK(cudaMemsetAsync(clearedLater.data(), 0, sizeof(int), stream));
    forEach<<<1, 32, 0, stream>>>(step);
    auto held = std::make_unique<device_uvector<int>>(32, stream);  // WANT
    auto kernel = talliesByReference;
    kernel<<<1, 32, 0, stream>>>(held->data());
}

__global__ void addsUnderLock(int* lock, volatile float* sum) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    *sum = *sum + 1;
    atomicExch(lock, 0);
}
struct Locks {
    int *neverOpened, *opened;
    device_uvector<int> hits;
    Locks(int count, cudaStream_t stream) : hits(count, stream) {
        CHECK(cudaMalloc(&neverOpened, sizeof(int)));
        CHECK(cudaMalloc(&opened, sizeof(int)));
    }
    ~Locks() { cudaFree(neverOpened); cudaFree(opened); }
    void open() { CHECK(cudaMemset(opened, 0, sizeof(int))); }
    void add(float* sum) {
        addsUnderLock<<<4, 1>>>(neverOpened, sum);  // WANT
        addsUnderLock<<<4, 1>>>(opened, sum);
        talliesByReference<<<1, 32>>>(hits.data());  // WANT
    }
};
struct Scratch { int* tally; };
__global__ void clearsScratch(Scratch scratch) { scratch.tally[threadIdx.x] = 0; }
void makesScratch(Scratch& scratch) {
    CHECK(cudaMalloc(&scratch.tally, 128));
    clearsScratch<<<1, 32>>>(scratch);
}
void usesScratch(Scratch& scratch) { talliesByReference<<<1, 32>>>(scratch.tally); }
struct Given { device_uvector<int> totals; };
void usesWhatIsGiven(Given& given) { talliesByReference<<<1, 32>>>(given.totals.data()); }

enum class mask_state { UNINITIALIZED, ALL_NULL };
device_uvector<int> create_null_mask(int, mask_state);
device_uvector<int> createEmptyArray(int);
void otherSources(cudaStream_t stream, int* result) {
    auto unsetMask = create_null_mask(32, mask_state::UNINITIALIZED);  // WANT
    auto clearedMask = create_null_mask(32, mask_state::ALL_NULL);
    auto array = createEmptyArray(32);  // WANT
    device_uvector<int> grown(0, stream);  // WANT
    grown.resize(32, stream);
    int *managed, *setByHost;
    CHECK(cudaMallocManaged(&managed, sizeof(int)));  // WANT
    CHECK(cudaMallocManaged(&setByHost, sizeof(int)));
    *setByHost = 0;
    talliesByReference<<<1, 2>>>(unsetMask.data());
    talliesByReference<<<1, 2>>>(clearedMask.data());
    talliesByReference<<<1, 2>>>(array.data());
    talliesByReference<<<1, 2>>>(grown.data());
    talliesByReference<<<1, 2>>>(managed);
    talliesByReference<<<1, 2>>>(setByHost);
    CHECK(cudaMemcpy(result, managed, sizeof(int), cudaMemcpyDefault));
}

// Flags that are only ever raised.
__global__ void spotsNegative(const float* in, int* seen) { if (in[threadIdx.x] < 0) *seen = 1; }
__global__ void tellsSign(const float* in, int* sign) { if (in[0] < 0) *sign = 1; else *sign = 0; }
__global__ void setsOnes(int* ones, int n) { if (threadIdx.x < n) ones[threadIdx.x] = 1; }
__global__ void keepsLargest(const float* in, float* top) { top[threadIdx.x] = fmaxf(top[threadIdx.x], in[threadIdx.x]); }
template <typename Kernel, typename... Args> void enqueue(cudaStream_t stream, Kernel kernel, Args... args);
void raisedFlags(const float* in, cudaStream_t stream) {
    device_scalar<int> seen(stream);  // WANT
    device_scalar<int> sign(stream), lowered(0, stream);
    device_uvector<int> ones(32, stream);
    device_uvector<float> top(32, stream);  // WANT
    spotsNegative<<<1, 32, 0, stream>>>(in, seen.data());
    spotsNegative<<<1, 32, 0, stream>>>(in, lowered.data());
    tellsSign<<<1, 1, 0, stream>>>(in, sign.data());
    setsOnes<<<1, 32, 0, stream>>>(ones.data(), 32);
    float* raw;
    raw = top.data();
    if (raw == nullptr) return;
    enqueue(stream, keepsLargest, in, raw);
}

void allocateFloats(float*& memory, size_t count, bool zeroed = false) {
    memory = deviceAlloc<float>(count);
    if (zeroed) CHECK(cudaMemset(memory, 0, count * sizeof(float)));
}
void clearedOnRequest(const float* in, cudaStream_t stream) {
    float *left, *cleared;
    allocateFloats(left, 32);  // WANT
    allocateFloats(cleared, 32, true);
    enqueue(stream, keepsLargest, in, left);
    enqueue(stream, keepsLargest, in, cleared);
}

__global__ void readBeforeSet(const float* in, float* out, int n) {
    float best, previous;
    float3 total;
    bool found, settled = false;
    for (int i = 0; i < n; i++) {
        if (in[i] > best) best = in[i];  // WANT
        if (i > 0 && in[i] > previous) out[i] = 1;
        previous = in[i];
        total.x += in[i];  // WANT
        if (in[i] == 0) found = true;
        if (in[i] == 1) settled = true;
    }
    if (found && settled) *out = best + total.x;  // WANT
}
template <typename Number> struct Summer {
    __device__ Number all(const Number* in, int n) {
        Number sum;
        for (int i = 0; i < n; i++) sum += in[i];  // WANT
        return sum;
    }
};

__global__ void seedsTwo(unsigned* out) {
    unsigned chain[8], pair[2];
    chain[0] = 1;
    chain[1] = 2;
    pair[0] = 1;
    pair[1] = 2;
    for (int i = 1; i < 8; i++) chain[i] ^= chain[i - 1];  // WANT
    for (int i = 1; i < 2; i++) pair[i] ^= pair[i - 1];
    *out = chain[7] + pair[1];
}
__global__ void sumsPastTheEnd(const float* in, float* out, int n) {
    __shared__ float part[64], guarded[64];
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    float own, ofFirstWarp;
    if (i < n) part[t] = in[i];
    if (i < n) guarded[t] = in[i];
    if (i < n) own = in[i];
    if (t < 32) ofFirstWarp = in[t];
    int valid = n - blockIdx.x * 64;
    __syncthreads();
    if (t < 32) part[t] += part[t + 32];  // WANT
    if (t < 32 && t + 32 < valid) guarded[t] += guarded[t + 32];
    for (int k = 16; k > 0; k /= 2) own += __shfl_down_sync(~0u, own, k);  // WANT
    for (int k = 16; k > 0; k /= 2) ofFirstWarp += __shfl_down_sync(~0u, ofFirstWarp, k);
    if (t == 0) *out = part[0] + guarded[0] + own + ofFirstWarp;
}
__global__ void setBeforeTheyAreRead(const int* in, int* out, int n) {
    int latest, before = 0, kept[8], count = 0;
    for (int i = 0; i < n; i++, before = latest) {
        latest = in[i] - before;
        for (int j = 0; j < count; j++) *out += kept[j] * latest;
        kept[count++] = latest;
    }
}

#include <mma.h>
__global__ void multipliesTiles(const half* tile, float* out) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> unset, cleared, result;
    load_matrix_sync(left, tile, 16);
    load_matrix_sync(right, tile, 16);
    fill_fragment(cleared, 0.f);
    mma_sync(unset, left, right, unset);  // WANT
    mma_sync(result, left, right, cleared);
    store_matrix_sync(out, result, 16, mem_row_major);
}

__device__ void pull(float2& force, float by) { force.x += by; force.y -= by; }
__device__ void start(float2& force, float by) { force.x = by; force.y = by; }
__global__ void sumsForces(float2* out) {
    float2 unset, started;
    start(started, 0);
    pull(started, 1);
    pull(unset, 1);  // WANT
    out[0] = unset, out[1] = started;
}

struct RunningSum { float sum = 0; __device__ void operator+=(float x) { sum += x; } };
template <typename Sum> __global__ void sumsInAClass(const float* in, Sum* out) {
    Sum total;
    total += in[0];
    *out = total;
}
void tallies(const float* in, RunningSum* out) { sumsInAClass<RunningSum><<<1, 1>>>(in, out); }

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

__device__ float sumOfLanes(float value) {
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(0xffffffff, value, distance);
    return value;
}
__global__ void poolsSpareSlots(const float* in, float* out) {
    __shared__ float sums[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float sum = sumOfLanes(in[threadIdx.x]);
    if (lane == 0) sums[warp] = sum;
    __syncthreads();
    if (warp == 0) out[lane] = sumOfLanes(sums[lane]); // WANT
}
__global__ void givesSpareSlotsToCub(const float* in, float* out) {
    __shared__ float sums[32];
    __shared__ cub::WarpReduce<float>::TempStorage storage;
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = in[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < 32) out[threadIdx.x] = cub::WarpReduce<float>(storage).Sum(sums[threadIdx.x]); // WANT
}
__global__ void masksSpareSlots(const float* in, float* out) {
    __shared__ float sums[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    if (lane == 0) sums[warp] = in[warp];
    __syncthreads();
    if (warp > 0) return;
    float sum = sums[lane];
    out[lane] = sumOfLanes(lane < blockDim.x / 32 ? sum : 0.0f);
}
__global__ void masksInEachStep(const float* in, float* out) {
    __shared__ float sums[32];
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = in[threadIdx.x];
    __syncthreads();
    float sum = sums[threadIdx.x % 32];
    for (int distance = 16; distance > 0; distance /= 2) {
        float other = __shfl_down_sync(0xffffffff, sum, distance);
        if (threadIdx.x + distance < 8) sum += other;
    }
    if (threadIdx.x == 0) *out = sum;
}
__global__ void masksByEarlierTest(const float* in, float* out) {
    __shared__ float sums[32];
    bool counts = threadIdx.x < 8;
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = in[threadIdx.x];
    __syncthreads();
    float sum = sums[threadIdx.x % 32];
    out[threadIdx.x] = sumOfLanes(counts ? sum : 0.0f);
}
__global__ void poolsOnlyEightLanes(const float* in, float* out) {
    __shared__ float sums[32];
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = in[threadIdx.x];
    __syncthreads();
    float sum = sums[threadIdx.x % 32];
    for (int distance = 4; distance > 0; distance /= 2) sum += __shfl_down_sync(0xffffffff, sum, distance);
    if (threadIdx.x == 0) *out = sum;
}
__global__ void fillsEverySlot(const float* in, float* out) {
    __shared__ float sums[32];
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = in[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < 32) out[threadIdx.x] = sumOfLanes(sums[threadIdx.x]);
}
__global__ void halvesFromTooFar(const float* in, float* out) {
    __shared__ float sums[512];
    sums[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    for (int half = 256; half > 0; half /= 2) {
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half]; // WANT
        __syncthreads();
    }
    if (threadIdx.x == 0) *out = sums[0];
}
__global__ void foldsSlotsThatNeverCount(const float* in, float* out) {
    __shared__ float sums[512];
    sums[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    float sum = sums[threadIdx.x];
    sum += sums[threadIdx.x + 128];
    if (threadIdx.x == 0) *out = sum;
}
__global__ void clearsHalfOfItsBins(const int* in, int* out) {
    __shared__ int bins[512];
    bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[in[threadIdx.x] & 511], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < 512; bin += blockDim.x) out[bin] = bins[bin]; // WANT
}
__global__ void clearsBinsInTwoStores(const int* in, int* out) {
    __shared__ int bins[512];
    bins[threadIdx.x] = 0;
    bins[511 - threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[in[threadIdx.x] & 511], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < 512; bin += blockDim.x) out[bin] = bins[bin];
}
__global__ void clearsInFirstBlock(const int* in, int* total, int n) {
    __shared__ int count;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i == 0) count = 0;
    __syncthreads();
    if (i < n) atomicAdd(&count, in[i]); // WANT
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(total, count);
}
__global__ void clearsInOnlyBlock(const int* in, int* total, int n) {
    __shared__ int count;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i == 0) count = 0;
    __syncthreads();
    if (i < n) atomicAdd(&count, in[i]);
    __syncthreads();
    if (i == 0) *total = count;
}
__global__ void usesInFirstBlock(const int* in, int* out) {
    __shared__ int first;
    if (blockIdx.x == 0 && threadIdx.x == 0) first = *in;
    __syncthreads();
    if (blockIdx.x == 0) out[threadIdx.x] = first;
}
struct Greater {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};
__global__ void reducesUnsetValue(const float* in, float* out, int n) {
    __shared__ cub::BlockReduce<float, 256>::TempStorage storage;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value;
    if (i < n) value = in[i];
    float most = cub::BlockReduce<float, 256>(storage).Reduce(value, Greater()); // WANT
    if (threadIdx.x == 0) out[blockIdx.x] = most;
}
void launchesOnSlots(const float* in, float* out, const int* keys, int* counts, int n) {
    poolsSpareSlots<<<1, 256>>>(in, out);
    givesSpareSlotsToCub<<<1, 256>>>(in, out);
    masksSpareSlots<<<1, 256>>>(in, out);
    masksInEachStep<<<1, 256>>>(in, out);
    masksByEarlierTest<<<1, 256>>>(in, out);
    poolsOnlyEightLanes<<<1, 256>>>(in, out);
    fillsEverySlot<<<1, 1024>>>(in, out);
    halvesFromTooFar<<<1, 256>>>(in, out);
    foldsSlotsThatNeverCount<<<1, 256>>>(in, out);
    clearsHalfOfItsBins<<<1, 256>>>(keys, counts);
    clearsBinsInTwoStores<<<1, 256>>>(keys, counts);
    clearsInOnlyBlock<<<1, 256>>>(keys, counts, n);
}
