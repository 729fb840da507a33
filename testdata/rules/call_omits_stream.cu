#include <memory>
#include <cub/device/device_reduce.cuh>
#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
#include "common.cuh"

struct stream_view {
    cudaStream_t value() const;
    void synchronize() const;
    operator cudaStream_t() const;
};
stream_view get_default_stream();
struct Handle {
    cudaStream_t get_stream() const;
};
template <typename T> struct Buffer {
    T* data();
};
__constant__ float table[16];

void clearsFirst(float* d, int n, cudaStream_t s) {
    CHECK(cudaMemset(d, 0, n * sizeof(float)));  // WANT
    scale<<<1, 32, 0, s>>>(d, n);
}
void forgetsTheLastArgument(Buffer<float>& in, Buffer<float>& out, const Handle& handle) {
    auto stream = handle.get_stream();
    scale<<<1, 32, 0, stream>>>(in.data(), 4);
    CHECK(cudaMemcpyAsync(out.data(), in.data(), 16, cudaMemcpyDeviceToDevice));  // WANT
}
float fetchesTooSoon(float* d, stream_view stream) {
    float result;
    scale<<<1, 32, 0, stream.value()>>>(d, 1);
    CHECK(cudaMemcpy(&result, d, 4, cudaMemcpyDeviceToHost));  // WANT
    return result;
}
void loadsConstants(const float* h, float* d, cudaStream_t s) {
    CHECK(cudaMemcpyToSymbol(table, h, sizeof(table)));  // WANT
    scale<<<1, 32, 0, s>>>(d, 1);
}
void neverUsesIt(float* a, float* b, cudaStream_t s) {
    CHECK(cudaMemsetAsync(a, 0, 4));  // WANT
    CHECK(cudaMemsetAsync(b, 0, 4));
}
void sums(float* d, float* total, void* scratch, int n, cudaStream_t s) {
    size_t bytes = 0;
    CHECK(cub::DeviceReduce::Sum(nullptr, bytes, d, total, n));
    CHECK(cub::DeviceReduce::Sum(scratch, bytes, d, total, n));  // WANT
    CHECK(cub::DeviceReduce::Max(scratch, bytes, d, total, n, s));
}
void sorts(float* d, float* e, float* h, int n, cudaStream_t s) {
    thrust::device_ptr<float> keys(d);
    thrust::sort(thrust::cuda::par.on(s), e, e + n);
    thrust::sort(keys, keys + n);                    // WANT hint
    thrust::stable_sort(thrust::device, d, d + n);  // WANT hint
    thrust::sort(h, h + n);
    thrust::sort(thrust::host, h, h + n);
    auto policy = thrust::cuda::par.on(s);
    thrust::sort(policy, d, d + n);
}
void marksTheWrongStream(float* d, cudaEvent_t done, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(d, 1);
    CHECK(cudaEventRecord(done));  // WANT
}

void normalize(float* d, int n, stream_view stream = get_default_stream());
void smooth(float* d, stream_view stream);
void leavesItToTheDefault(float* d, stream_view stream) {
    normalize(d, 1, stream);
    normalize(d, 2);                  // WANT
    smooth(d, get_default_stream());  // WANT
}

struct Scalar {
    Scalar(const Scalar&);
    Scalar(float value, stream_view stream = get_default_stream());
};
void constructs(stream_view stream) {
    Scalar right(1, stream);
    Scalar copy(right);
    Scalar leftOut(2);                         // WANT
    Scalar askedFor(3, get_default_stream());  // WANT
}
void onlyAConstructorGetsIt(float* d, const Handle& handle) {
    struct Scratch { Scratch(int, cudaStream_t) {} };
    Scratch scratch(4, handle.get_stream());
    CHECK(cudaMemset(d, 0, 4));  // WANT
}

class Solver {
    cudaStream_t stream_;
    float *x_, *y_;
    void step() { scale<<<1, 32, 0, stream_>>>(x_, 1); }
    void clearX() { CHECK(cudaMemsetAsync(x_, 0, 4, stream_)); }
    void clearY() { CHECK(cudaMemsetAsync(y_, 0, 4)); }  // WANT
};

void onTheCurrentStream(torch::Tensor x) { scale<<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<float>(), 1); }
void offTheCurrentStream(torch::Tensor x) { CHECK(cudaMemset(x.data_ptr<float>(), 0, 4)); }  // WANT

void ownStream(float* d, float* h) {
    cudaStream_t s;
    CHECK(cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking));
    CHECK(cudaMemcpy(d, h, 4, cudaMemcpyHostToDevice));  // WANT hint
    scale<<<1, 32, 0, s>>>(d, 1);
    CHECK(cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost));  // WANT
}
void ownBlockingStream(float* d, float* h) {
    cudaStream_t s;
    CHECK(cudaStreamCreateWithFlags(&s, cudaStreamDefault));
    scale<<<1, 32, 0, s>>>(d, 1);
    CHECK(cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost));  // WANT strict
}
void waitsOnlyBefore(float* d) {
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemset(d, 0, 4));  // WANT hint
}

void waitsFirst(float* d, float* h, stream_view stream) {
    scale<<<1, 32, 0, stream>>>(d, 1);
    stream.synchronize();
    CHECK(cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost));
}
void choosesByTheStream(float* d, cudaStream_t s) {
    if (s == 0) CHECK(cudaMemset(d, 0, 4));
    else CHECK(cudaMemsetAsync(d, 0, 4, s));
}
void choosesByAFlag(float* d, float* h, bool async, cudaStream_t s) {
    if (async) CHECK(cudaMemcpyAsync(d, h, 4, cudaMemcpyHostToDevice, s));
    else CHECK(cudaMemcpy(d, h, 4, cudaMemcpyHostToDevice));
}
void handsOverToTheDefaultStream(float* d, cudaEvent_t ready, cudaStream_t s) {
    CHECK(cudaEventRecord(ready));
    CHECK(cudaStreamWaitEvent(s, ready, 0));
    scale<<<1, 32, 0, s>>>(d, 1);
}
void choosesByVersion(float* d, int n, cudaStream_t s) {
#if THRUST_VERSION >= 100802
    thrust::sort(thrust::cuda::par.on(s), d, d + n);
#else
    thrust::sort(thrust::device, d, d + n);
#endif
}
void supportsNoStream(float* d, cudaStream_t s) {
    assert(!s);
    CHECK(cudaMemset(d, 0, 4));
}
void knowsNoStream(float* d) { CHECK(cudaMemset(d, 0, 4)); }

template <typename... Properties> struct env {
    env(Properties...);
};
template <typename T> void passesAnEnvironment(T* d, T* total, int n, cudaStream_t s) {
    auto properties = env{s};
    CHECK(cub::DeviceReduce::Sum(d, total, n, properties));
    CHECK(cub::DeviceReduce::Max(d, total, n, env{s}));
}
void asksForTheSizeInABranch(float* d, float* total, void* scratch, size_t& bytes, int n, cudaStream_t s) {
    if (bytes == 0 || !scratch) {
        CHECK(cub::DeviceReduce::Sum(scratch, bytes, d, total, n));
        CHECK(cudaMalloc(&scratch, bytes));
        CHECK(cub::DeviceReduce::Max(scratch, bytes, d, total, n));  // WANT
    }
    scale<<<1, 32, 0, s>>>(total, 1);
}
template <typename T> struct Plan {
    void prepare(float* d, cudaStream_t stream = nullptr) { CHECK(cudaMemsetAsync(d, 0, 4, stream)); }
    void run(float* d, cudaStream_t s) {
        prepare(d);  // WANT
        scale<<<1, 32, 0, s>>>(d, 1);
    }
};
template <typename T> struct Plan<T*> {
    void prepare(float* d, cudaStream_t stream = nullptr) {}
};
void storesANewStream(float* d, std::vector<cudaStream_t>& pool) {
    CHECK(cudaMemset(d, 0, 4));
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    pool.push_back(std::move(stream));
}
void describe(float* d, cudaStream_t stream = nullptr) { printf("%p", d); }
void clear(float* d, cudaStream_t stream = nullptr) { CHECK(cudaMemsetAsync(d, 0, 4, stream)); }
void omitsWhatIsIgnored(float* d, cudaStream_t s) {
    describe(d);
    clear(d);  // WANT
    scale<<<1, 32, 0, s>>>(d, 1);
}
template <typename Bench> void setsUpABenchmark(Bench& bench, float* d, float* e) {
    normalize(e, 1);
    bench.run([&](Handle& round) {
        auto stream = round.get_stream();
        scale<<<1, 32, 0, stream>>>(d, 1);
    });
}
void readsAConstantOnce(float* d, cudaStream_t s) {
    static const float first = [] {
        float value;
        CHECK(cudaMemcpyFromSymbol(&value, table, 4));
        return value;
    }();
    scale<<<1, 32, 0, s>>>(d, first);
}
void fillsAnotherVector(float* d, thrust::device_vector<int>& labels, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(d, 1);
    thrust::fill(labels.begin(), labels.end(), 0);  // WANT hint
}

int activeBlocks(cudaStream_t stream = nullptr) {
    cudaLaunchConfig_t config = {};
    config.stream = stream;
    int clusters = 0;
    CHECK(cudaOccupancyMaxActiveClusters(&clusters, scale, &config));
    return clusters;
}
void asksAboutOccupancy(float* d, cudaStream_t s) { scale<<<activeBlocks(), 32, 0, s>>>(d, 1); }

float fetchFirst(const float* d, stream_view s);
void synchronize(stream_view s);
float firstValue(const float* d, stream_view s) {
    float value = fetchFirst(d, s);
    synchronize(s);
    return value;
}
void doubleAll(float* d, cudaStream_t s = nullptr) { scale<<<1, 32, 0, s>>>(d, 32); }
void afterAHelperThatWaits(float* d, stream_view s) {
    float first = firstValue(d, s);
    if (first > 0) doubleAll(d);  // WANT hint
}
struct Column { float* view(); };
Column* move_to_stream(Column* column, cudaStream_t s);
void showAll(float* d, float* other);
void isNamedAfterAStream(Column* column, float* d) {
    cudaStream_t own = nullptr;
    auto moved = move_to_stream(column, own);
    showAll(d, moved->view());
    doubleAll(d);
}

void waitsForTheWrongOne(float* d, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(d, 1);
    CHECK(cudaStreamSynchronize(0));  // WANT
}
void waitsForBoth(float* d, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(d, 1);
    CHECK(cudaStreamSynchronize(s));
    CHECK(cudaStreamSynchronize(0));
}
struct SortContext { cudaStream_t stream() const; };
void sortsDespiteItsContext(const SortContext& context, float* d) { thrust::sort(thrust::device, d, d + 4); }  // WANT
void fillsNewMemory(float* d, cudaStream_t s) {
    float* ones;
    CHECK(cudaMalloc(&ones, 16));
    thrust::fill(thrust::device, ones, ones + 4, 1.0f);  // WANT hint
    scale<<<1, 32, 0, s>>>(d, 4);
}

void leavesANewHandleUnbound(float* d, float* norm, cudaStream_t s) {
    cublasHandle_t blas;
    cublasCreate(&blas);
    cublasSnrm2(blas, 4, d, 1, norm);  // WANT
    scale<<<1, 32, 0, s>>>(d, 4);
}
void leavesAPlanUnbound(cufftComplex* d, const Handle& handle) {
    cudaStream_t s = handle.get_stream();
    cufftHandle plan;
    cufftPlan1d(&plan, 4, CUFFT_C2C, 1);
    CHECK(cudaMemsetAsync(d, 0, 8, s));
    cufftExecC2C(plan, d, d, CUFFT_FORWARD);  // WANT
}
void prepare(cublasHandle_t blas, cudaStream_t s);
void leavesTheBindingToAHelper(float* d, float* norm, cudaStream_t s) {
    cublasHandle_t blas;
    cublasCreate(&blas);
    prepare(blas, s);
    cublasSnrm2(blas, 4, d, 1, norm);
}
void hasNoStreamForItsHandle(float* d, float* norm) {
    cublasHandle_t blas;
    cublasCreate(&blas);
    cublasSnrm2(blas, 4, d, 1, norm);
}
void getsABoundHandle(cublasHandle_t bound, float* d, float* norm, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(d, 4);
    cublasSnrm2(bound, 4, d, 1, norm);
}
void sum(cublasHandle_t shared, float* d, float* r, cudaStream_t s) { cublasSetStream(shared, s); cublasSasum(shared, 4, d, 1, r); }
void norm(cublasHandle_t shared, float* d, float* r, cudaStream_t s) { cublasSetStream(shared, s); cublasSnrm2(shared, 4, d, 1, r); }
void dot(cublasHandle_t shared, float* d, float* r, cudaStream_t s) { cublasSetStream(shared, s); cublasSdot(shared, 4, d, 1, d, 1, r); }
void unlikeItsSiblings(cublasHandle_t shared, float* d, float* r, cudaStream_t s) { cublasSscal(shared, 4, r, d, 1); }  // WANT
void onlyAsksTheLibrary(cublasHandle_t shared, int* version, cudaStream_t s) { cublasGetVersion(shared, version); }
struct Noise {
    curandGenerator_t generator;
    cudaStream_t stream;
    Noise() { curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT); }
    void add(float* d) {
        curandGenerateUniform(generator, d, 4);  // WANT
        scale<<<1, 32, 0, stream>>>(d, 4);
    }
};
void bindsOneOfTwoPlans(cufftComplex* d, cudaStream_t s) {
    cufftHandle forward, backward;
    cufftPlan1d(&forward, 4, CUFFT_C2C, 1);
    cufftPlan1d(&backward, 4, CUFFT_C2C, 1);
    cufftSetStream(forward, s);
    cufftExecC2C(forward, d, d, CUFFT_FORWARD);
    cufftExecC2C(backward, d, d, CUFFT_INVERSE);  // WANT
}
static void rescale(cublasHandle_t blas, float* d, float* r) { cublasSscal(blas, 4, r, d, 1); }
void unboundInAWrapper(cublasHandle_t shared, float* d, float* r, cudaStream_t s) { rescale(shared, d, r); }  // WANT

void waitsOnlyBeforeAnAsynchronousFill(float* d, Buffer<float>& other, cudaStream_t s) {
    CHECK(cudaStreamSynchronize(s));
    CHECK(cudaMemsetAsync(d, 0, 16));  // WANT
    scale<<<1, 32, 0, s>>>(other.data(), 4);
}
void waitsForItsStreamAfterAFill(float* d, cudaStream_t s) {
    CHECK(cudaMemsetAsync(d, 0, 16));  // WANT
    CHECK(cudaStreamSynchronize(s));
}
void spellsTheDefaultStreamAsAType(float* d) {
    scale<<<1, 32, 0, cudaStream_t{}>>>(d, 4);
    CHECK(cudaMemset(d, 0, 16));
}
void sortsItsOwnVector(const SortContext& context) {
    thrust::device_vector<float> keys(4);
    thrust::sort(keys.begin(), keys.end());  // WANT hint
    CHECK(cudaGetLastError());
}
void fillsItsVectorBeforeALaunch(cudaStream_t s) {
    thrust::device_vector<float> counts(4);
    thrust::fill(counts.begin(), counts.end(), 0.0f);  // WANT hint
    scale<<<1, 32, 0, s>>>(thrust::raw_pointer_cast(counts.data()), 4);
}

void leavesAZeroInAPolicy(float* d, cudaStream_t s) {
    thrust::sort(thrust::cuda::par.on(s), d, d + 4);
    thrust::fill(thrust::cuda::par.on(0), d, d + 2, 0.0f);  // WANT hint
}
void leavesAZeroInAFill(float* d, const Handle& handle) {
    CHECK(cudaMemsetAsync(d, 0, 16, 0));  // WANT
    scale<<<1, 32, 0, handle.get_stream()>>>(d, 4);
}
void tiesZeroToItsStream(float* d, cudaEvent_t filled, cudaStream_t s) {
    CHECK(cudaMemsetAsync(d, 0, 16, 0));
    CHECK(cudaEventRecord(filled, 0));
    CHECK(cudaStreamWaitEvent(s, filled, 0));
    scale<<<1, 32, 0, s>>>(d, 4);
}

cudaStream_t configuredStream();
void followsASetting(float* d) {
    CHECK(cudaMemset(d, 0, 16));  // WANT hint
    scale<<<1, 32, 0, configuredStream()>>>(d, 4);
}

template <typename Product> void initializesOnItsStream(typename Product::Arguments args, void* workspace, cudaStream_t s) {
    Product product;
    product.can_implement(args);
    product.initialize(args, workspace, s);
    product();  // WANT
}
template <typename Product> void runsInOneStep(typename Product::Arguments args, void* workspace, cudaStream_t s) {
    CHECK(cudaMemsetAsync(workspace, 0, Product::get_workspace_size(args), s));
    Product product;
    product.run(args, workspace);  // WANT
}
template <typename Product> void runsOnItsStream(typename Product::Arguments args, void* workspace, cudaStream_t s) {
    Product product;
    product.can_implement(args);
    product.initialize(args, workspace, s);
    product.run(s);
    product(args, workspace, s);
}
template <typename Task> void runsSomethingElse(cudaStream_t s) {
    Task task;
    task.initialize(s);
    task.run();
}

struct Series {
    Series(const float* values, stream_view stream = get_default_stream());
    Series(Series&&);
    float first(stream_view stream = get_default_stream()) const;
};
struct Row {
    float first() const;
};
float readsThroughAMethod(const Series& series, const Row& row, stream_view stream) {
    float sum = row.first() + series.first(stream);
    return sum + series.first();  // WANT
}
void makesOnTheHeap(const float* d, Series old, stream_view stream) {
    auto given = std::make_unique<Series>(d, stream);
    auto moved = std::make_unique<Series>(std::move(old));
    auto left = std::make_shared<Series>(d);  // WANT
}

template <typename QueueExecutor> void scalesOnTheExecutor(std::shared_ptr<QueueExecutor> executor, float* d) {
    scale<<<1, 32, 0, executor->get_stream()>>>(d, 4);
}
template <typename QueueExecutor> void sortsPastTheExecutor(std::shared_ptr<QueueExecutor> executor, float* d) {
    thrust::sort(thrust::device, d, d + 4);  // WANT
}

void needsNoWorkspace(float* d, cudaStream_t stream) {}
void clearsWorkspace(float* d, cudaStream_t stream) { CHECK(cudaMemsetAsync(d, 0, 4, stream)); }
void setsUpNothing(float* d, cudaStream_t stream = nullptr) { needsNoWorkspace(d, stream); }
void setsUpWorkspace(float* d, cudaStream_t stream = nullptr) { clearsWorkspace(d, stream); }
void setsUpTwice(float* d, cudaStream_t s) {
    setsUpNothing(d);
    setsUpWorkspace(d);  // WANT
    scale<<<1, 32, 0, s>>>(d, 4);
}

void passesNullToAHelper(float* d, cudaStream_t s) {
    needsNoWorkspace(d, 0);
    clearsWorkspace(d, nullptr);  // WANT
}
void sumInto(void* storage, size_t& bytes, float* d, cudaStream_t s) { CHECK(cub::DeviceReduce::Sum(storage, bytes, d, d + 4, 4, s)); }
void asksAHelperForItsSize(size_t& bytes, float* d, cudaStream_t s) { sumInto(nullptr, bytes, d, nullptr); }
void hasNoStreamToPass(float* d) { clearsWorkspace(d, 0); }

void countsIntoARange(thrust::device_ptr<int> out, int* host, cudaStream_t s) {
    auto from = thrust::make_counting_iterator(0);
    thrust::copy_n(from, 4, host);
    thrust::copy(from, from + 4, out);  // WANT
}

namespace rmm {
template <typename T> struct device_scalar {
    template <typename... Stream> device_scalar(T value, Stream...);
    T* data();
    template <typename... Stream> T value(Stream...) const;
    template <typename... Stream> void set_value(T value, Stream...);
};
}
float readsAScalar(rmm::device_scalar<float>& total, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(total.data(), 1);
    return total.value();  // WANT
}
float readsAScalarOnItsStream(rmm::device_scalar<float>& total, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(total.data(), 1);
    return total.value(s);
}

void fillsBeforeAnyWork(float* d, int n, cudaStream_t s) {
    thrust::fill_n(thrust::device, d, n, 0.0f);  // WANT hint
    scale<<<1, 32, 0, s>>>(d, n);
}
void onlyUploads(float* d, const float* host, cudaStream_t s = nullptr) {
    CHECK(cudaMemcpy(d, host, 4 * sizeof(float), cudaMemcpyHostToDevice));  // WANT hint
}
void sortsAfterABlockingSort(float* d, int n, cudaStream_t s) {
    thrust::sort(thrust::cuda::par.on(s), d, d + n);
    thrust::stable_sort(thrust::device, d, d + n);  // WANT hint
}
void sortsAfterAQueuedSort(float* d, int n, cudaStream_t s) {
    thrust::sort(thrust::cuda::par_nosync.on(s), d, d + n);
    thrust::stable_sort(thrust::device, d, d + n);  // WANT
}

void fillsAfterWorkOnOtherMemory(float* d, float* e, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(e, 4);
    thrust::fill_n(thrust::device, d, 4, 0.0f);  // WANT hint
}
void fillsWhatAKernelWrites(float* d, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(d, 4);
    thrust::fill_n(thrust::device, d, 4, 0.0f);  // WANT
}
void copiesEitherWay(float* to, const float* from, cudaStream_t s) {
    CHECK(cudaMemcpy(to, from, 4, cudaMemcpyDefault));  // WANT hint
}
float fetchesEitherWay(const float* from, cudaStream_t s) {
    float value;
    CHECK(cudaMemcpy(&value, from, 4, cudaMemcpyDefault));  // WANT
    return value;
}
void queuesBesideASetting(float* d) {
    CHECK(cudaMemsetAsync(d, 0, 16));  // WANT
    scale<<<1, 32, 0, configuredStream()>>>(d, 4);
}
void sumsAfterAWait(float* d, void* scratch, size_t bytes, cudaStream_t s) {
    CHECK(cudaStreamSynchronize(s));
    CHECK(cub::DeviceReduce::Sum(scratch, bytes, d, d + 4, 4));  // WANT
    scale<<<1, 32, 0, s>>>(d, 5);
}

template <typename Resources> void dropsTheHandlesPolicy(const Resources& resources, float* d) {
    auto policy = get_thrust_policy(resources);
    thrust::sort(policy, d, d + 4);
    thrust::reverse(thrust::device, d, d + 4);  // WANT
}

struct Samples {
    void copy_from(const Samples& other, cudaStream_t stream = nullptr);
    void resize(size_t count, cudaStream_t stream = nullptr);
};
struct Batch {
    Samples inputs, labels;
    std::vector<int> ids;
    void assign(const Batch& other, cudaStream_t s) {
        ids.resize(4);
        inputs.copy_from(other.inputs, s);
        labels.copy_from(other.labels);  // WANT
    }
};

void padIfMasked(float* d, const bool* mask, cudaStream_t stream = nullptr) {
    if (mask) CHECK(cudaMemsetAsync(d, 0, 4, stream));
}
void padsWithNoMask(float* d, cudaStream_t s) { padIfMasked(d, nullptr); }
void padsWithAMask(float* d, const bool* mask, cudaStream_t s) { padIfMasked(d, mask); }  // WANT

namespace cutlass { enum class Status { kSuccess }; }
template <typename Grouped> cutlass::Status runsWithoutAQuery(typename Grouped::Arguments args, cudaStream_t s) {
    Grouped grouped;
    grouped.initialize(args, nullptr, s);
    return grouped.run();  // WANT
}
void makesAScalar(cudaStream_t s) {
    rmm::device_scalar<float> onItsStream(0, s);
    rmm::device_scalar<float> total(0);  // WANT
}

void start(cudaStream_t stream = nullptr);
void start(float* d, cudaStream_t stream = nullptr);
void startsAnOverload(float* d, cudaStream_t s) { start(d); }  // WANT

float* cloned(const float* d, cudaStream_t stream = nullptr);
void omitsItTwiceInAStatement(float* d, cudaStream_t s) {
    start(cloned(d));  // WANT
}

namespace columns {
void reverse(float* d, int n);
void shuffle(float* d, int n);
void rotate(const Handle& handle, float* d);
void negate(float* d, cudaStream_t stream);
void halve(float* d, cudaStream_t stream);
inline void negate(float* d) { negate(d, 0); }
inline void halve(float* h) { h[0] /= 2; }
namespace detail {
void reverse(float* d, int n, cudaStream_t stream);
void shuffle(int* d, int n, cudaStream_t stream);
void rotate(const Handle& handle, float* d, cudaStream_t stream);
}
}
namespace on_host { void smooth(float* h); }
namespace on_device { void smooth(float* d, cudaStream_t stream); }
void picksTheOverloadWithoutOne(float* d, cudaStream_t s) { columns::reverse(d, 4); }  // WANT
void picksAForwarder(float* d, cudaStream_t s) { columns::negate(d); }  // WANT
void picksOverloadsThatDoOtherwise(const Handle& handle, float* d, float* h, cudaStream_t s) {
    columns::shuffle(h, 4);
    columns::rotate(handle, d);
    columns::halve(h);
    on_host::smooth(h);
}

__host__ __device__ void fetchesOnEitherSide(float* d, float* h, cudaStream_t s) {
#ifndef __CUDA_ARCH__
    cudaMemsetAsync(d, 0, 4, s);
    cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost);  // WANT
#endif
}
__host__ __device__ void waitsOnEitherSide(float* d, float* h, cudaStream_t s) {
#ifndef __CUDA_ARCH__
    cudaMemsetAsync(d, 0, 4, s);
    cudaStreamSynchronize(s);
    cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost);
#endif
}

void givesNullForTheCurrentStream(torch::Tensor x) { padIfMasked(x.data_ptr<float>(), x.data_ptr<bool>(), nullptr); }  // WANT
void givesTheCurrentStream(torch::Tensor x) { padIfMasked(x.data_ptr<float>(), x.data_ptr<bool>(), at::cuda::getCurrentCUDAStream()); }

void asksForTheWrongStream(torch::Tensor x) {
    auto stream = at::cuda::getDefaultCUDAStream();  // WANT
    thrust::sort(thrust::cuda::par.on(stream), x.data_ptr<float>(), x.data_ptr<float>() + 4);
}
void fixesItsStreamToZero(const SortContext& context, float* d) {
    const cudaStream_t stream = 0;  // WANT
    scale<<<1, 32, 0, stream>>>(d, 4);
}
void startsItsStreamAsZero(const SortContext& context, float* d) {
    cudaStream_t stream = 0;
    if (d) stream = context.stream();
    scale<<<1, 32, 0, stream>>>(d, 4);
}
void meansTheNullStream(const SortContext& context, float* d) {
    cudaStream_t null_stream = 0;
    scale<<<1, 32, 0, null_stream>>>(d, 4);
}
void hasOnlyZero(float* d) {
    cudaStream_t stream = 0;
    scale<<<1, 32, 0, stream>>>(d, 4);
}

Series makesATemporary(const float* d, stream_view stream) { return Series(d); }  // WANT
Series* makesItWithNew(const float* d, stream_view stream) { return new Series(d); }  // WANT
Series* makesBothOnItsStream(const float* d, stream_view stream) { return new Series(Series(d, stream)); }
void constructsBesideAHandle(float* d, const Handle& handle) {
    Series series(d);  // WANT
    scale<<<1, 32, 0, handle.get_stream()>>>(d, 4);
}
float readsAScalarMadeByAuto(cudaStream_t s) {
    auto total = rmm::device_scalar<float>(0, s);
    scale<<<1, 32, 0, s>>>(total.data(), 1);
    return total.value();  // WANT
}

void isNeverGivenAStream(float* d, cudaStream_t s = nullptr) {
    clear(d);  // WANT hint
    scale<<<1, 32, 0, s>>>(d, 4);
}
void isSometimesGivenOne(float* d, cudaStream_t s = nullptr) {
    clear(d);  // WANT
    scale<<<1, 32, 0, s>>>(d, 4);
}
void leavesBothOut(float* d) {
    isNeverGivenAStream(d);
    isSometimesGivenOne(d);
}
void givesOne(float* d, cudaStream_t s) { isSometimesGivenOne(d, s); }

void clearsByToolkit(float* d, bool dense, cudaStream_t s) {
    bool legacy = CUDART_VERSION < 11000 && dense;
    if (legacy) CHECK(cudaMemset(d, 0, 4));  // WANT hint
    scale<<<1, 32, 0, s>>>(d, 4);
}
void clearsForARecentToolkit(float* d, cudaStream_t s) {
    if (CUDART_VERSION < 99000) CHECK(cudaMemset(d, 0, 4));  // WANT
    scale<<<1, 32, 0, s>>>(d, 4);
}
void doesEitherStep(float* d, bool clears, bool scales, cudaStream_t s) {
    if (clears) CHECK(cudaMemset(d, 0, 4));  // WANT hint
    if (scales) scale<<<1, 32, 0, s>>>(d, 4);
}
void alwaysScales(float* d, bool clears, cudaStream_t s) {
    if (clears) CHECK(cudaMemset(d, 0, 4));  // WANT
    scale<<<1, 32, 0, s>>>(d, 4);
}
float solve(const Handle& handle, float* d) {
    rmm::device_scalar<float> status(0, handle.get_stream());
    scale<<<1, 32, 0, handle.get_stream()>>>(status.data(), 1);
    return status.value(handle.get_stream());
}
void sortsAfterASolver(const Handle& handle, float* d, float* keys, float* best) {
    auto stream = handle.get_stream();
    scale<<<1, 32, 0, stream>>>(d, 4);
    solve(handle, d);
    thrust::sort(thrust::device, keys, keys + 4);  // WANT hint
    CHECK(cudaMemcpyAsync(best, keys, 8, cudaMemcpyDeviceToDevice, stream));
    thrust::sort(thrust::device, best, best + 2);  // WANT
}
template <typename Resources> struct Picker {
    Resources resources;
    cudaStream_t stream;
    void gather() { resources.sync_stream(stream), scale<<<1, 32, 0, stream>>>(nullptr, 0); }
    void pick(float* d) {
        scale<<<1, 32, 0, stream>>>(d, 4);
        gather();
        CHECK(cudaMemset(d, 0, 4));  // WANT
    }
};

namespace rmm {
struct device_buffer {
    template <typename... Arguments> device_buffer(Arguments...);
    template <typename... Stream> void resize(size_t bytes, Stream...);
};
struct old_policy { decltype(thrust::cuda::par.on(0)) on(cudaStream_t); };
template <typename... Stream> old_policy* exec_policy(Stream...);
}
rmm::device_buffer spareBuffer();
void makesBuffers(const float* d, size_t n, cudaStream_t s) {
    rmm::device_buffer copy(d, n * sizeof(float));  // WANT
    rmm::device_buffer twin(copy);  // WANT
    rmm::device_buffer room(n, 0);  // WANT
    rmm::device_buffer ordered(d, n, s), empty(0), moved(spareBuffer());
    ordered.resize(2 * n, s);
    ordered.resize(4 * n);  // WANT
}
struct Tally {
    rmm::device_scalar<int> count;
    void reset(cudaStream_t s) { count.set_value(0); }  // WANT
    void resetInOrder(cudaStream_t s) { count.set_value(0, s); }
};
void sortsWithTemporariesApart(float* d, cudaStream_t s) {
    auto apart = rmm::exec_policy(0);  // WANT
    thrust::sort(apart->on(s), d, d + 4);
    thrust::sort(rmm::exec_policy(s)->on(s), d, d + 4);
}
namespace cuco {
struct static_set { template <typename... Stream> void insert(const int* first, const int* last, Stream...); };
}
void fillsATable(cuco::static_set& table, std::vector<int>& seen, const int* keys, cudaStream_t s) {
    table.insert(keys, keys + 4, s);
    seen.insert(seen.begin(), 4);
    table.insert(keys + 4, keys + 8);  // WANT
}
void replaysAGraph(cudaGraphExec_t graph, float* d, cudaStream_t s) {
    CHECK(cudaGraphLaunch(graph, s));
    CHECK(cudaGraphLaunch(graph, 0));  // WANT
    CHECK(cudaFreeAsync(d, 0));  // WANT
}
void sortsByABareName(float* d, float* h, cudaStream_t s) {
    using namespace thrust;
    scale<<<1, 32, 0, s>>>(d, 4);
    stable_sort(host, h, h + 4);
    stable_sort(device, d, d + 4);  // WANT
}
namespace sheets {
struct SheetView {};
struct Sheet {
    Sheet(Sheet&& other);
    Sheet(const Sheet& other, cudaStream_t stream = 0);
    Sheet(std::vector<float*>&& parts);
    Sheet(SheetView view, cudaStream_t stream = 0);
    bool filled(cudaStream_t stream = 0) const;
};
struct TextSheet : public Sheet {};
struct HostSheet : public Sheet { bool filled() const; };
void copiesSheets(Sheet& sheet, SheetView view, std::vector<float*> parts, cudaStream_t s) {
    Sheet deep(sheet);  // WANT
    Sheet viewed(view);  // WANT
    Sheet moved(std::move(sheet)), joined(std::move(parts)), ordered(view, s);
}
bool asksABase(const TextSheet& text, const HostSheet& host, cudaStream_t s) {
    bool isReady = host.filled();
    return isReady && text.filled();  // WANT
}
void negate(float* d, int n);
namespace inner {
void negate(float* d, int n, cudaStream_t stream = 0) { scale<<<1, 32, 0, stream>>>(d, n); }
void negatesInside(float* d, cudaStream_t s) { negate(d, 4); }  // WANT
struct Negation {
    cudaStream_t stream;
    void apply(float* d) { negate(d, 4); }  // WANT
    static void applyAnywhere(float* d) { negate(d, 4); }
};
}
}
float* make_series(int n, cudaStream_t stream = 0);
template <typename Mask> float* make_series(int n, Mask mask, int nulls, cudaStream_t stream = 0) { return make_series(n + nulls, stream); }
float* callsAFactory(int n, cudaStream_t s) {
    return n < 4 ? make_series(4, s) : make_series(n);  // WANT
}
float* make_typed(char type, int n, cudaStream_t stream = 0);
float* makesAnEmptySeries(cudaStream_t s) { return make_typed('f', 0); }  // WANT hint
struct Weights {
    cudaStream_t stream = 0;
    void load(float* d) { sheets::inner::negate(d, 4); }
};

void clearThroughAlias(int* keys, int n, cudaStream_t stream) {
  using Count = thrust::counting_iterator<int>;
  thrust::for_each(Count(0), Count(n), [=] __device__(int i) { keys[i] = 0; }); // WANT
  cudaMemsetAsync(keys, 0, sizeof(int), stream);
}

template <typename T> using KeyColumn = thrust::device_vector<T>;
struct SortedKeys {
  KeyColumn<int> keys;
  void sort(cudaStream_t stream) {
    cudaMemsetAsync(keys.data().get(), 0, sizeof(int), stream);
    thrust::sort(keys.begin(), keys.end()); // WANT
  }
};

struct Pending { void wait(); };
auto uploadAndWaitLater(int* to, const int* from, Pending* reads, cudaStream_t stream) {
  cudaMemcpyAsync(to, from, sizeof(int), cudaMemcpyHostToDevice); // WANT
  return [=] { reads->wait(); };
}

void pollsBeforeTheCopy(float* d, float* h, cudaStream_t stream) {
  scale<<<1, 32, 0, stream>>>(d, 32);
  while (cudaStreamQuery(stream) == cudaErrorNotReady) {}
  cudaMemcpy(h, d, 32 * sizeof(float), cudaMemcpyDeviceToHost);
}

__global__ void storesResult(float* result) { *result = 1; }
template <typename T> void fetchPlainly(T* host, const T* device) { cudaMemcpy(host, device, sizeof(T), cudaMemcpyDeviceToHost); }
void fetchAfterWait(float* host, const float* device) {
    cudaDeviceSynchronize();
    cudaMemcpy(host, device, sizeof(float), cudaMemcpyDeviceToHost);
}
void fetchesThroughHelper(float* result, float* host, cudaStream_t stream) {
    storesResult<<<1, 1, 0, stream>>>(result);
    fetchPlainly(host, result); // WANT
}
void waitsBeforeHelper(float* result, float* host, cudaStream_t stream) {
    storesResult<<<1, 1, 0, stream>>>(result);
    cudaStreamSynchronize(stream);
    fetchPlainly(host, result);
}
void waitsInHelper(float* result, float* host, cudaStream_t stream) {
    storesResult<<<1, 1, 0, stream>>>(result);
    fetchAfterWait(host, result);
}
float readsVectorAtOnce(thrust::device_vector<float>& results, cudaStream_t stream) {
    storesResult<<<1, 1, 0, stream>>>(results.data().get());
    return results[0]; // WANT
}
float readsVectorAfterWait(thrust::device_vector<float>& results, cudaStream_t stream) {
    storesResult<<<1, 1, 0, stream>>>(results.data().get());
    CHECK(cudaStreamSynchronize(stream));
    return results.back();
}
