#include <thrust/copy.h>
#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
#include "common.cuh"

void pipeline(float* d, float* h, int n, cudaStream_t* streams) {
    for (int i = 0; i < 4; ++i) {
        CHECK(cudaMemcpyAsync(d + i * n, h + i * n, n * sizeof(float), cudaMemcpyHostToDevice, streams[i]));
        scale<<<1, 256, 0>>>(d + i * n, n);  // WANT
    }
}
void copiedAfter(float* d, float* h, cudaStream_t s) {
    scale<<<1, 256>>>(d, 1);  // WANT
    CHECK(cudaMemcpyAsync(h, d, 4, cudaMemcpyDeviceToHost, s));
}
void waitsFirst(float* d, float* other, cudaStream_t s) {
    CHECK(cudaMemsetAsync(d, 0, 4, s));
    scale<<<1, 256>>>(other, 1);  // WANT
    CHECK(cudaStreamSynchronize(s));
    scale<<<1, 256>>>(d, 1);
    CHECK(cudaMemsetAsync(d, 0, 4, 0));
}
void blocking(float* d) {
    cudaStream_t s;
    CHECK(cudaStreamCreateWithFlags(&s, cudaStreamDefault));
    scale<<<1, 256, 0, s>>>(d, 1);
    scale<<<1, 256>>>(d, 1);  // WANT strict
}
static void givenAStream(float* d, cudaStream_t s) {
    scale<<<1, 256, 0, s>>>(d, 1);
    scale<<<1, 256>>>(d, 1);  // WANT hint
}
void givesABlockingStream(float* d) {
    cudaStream_t s;
    CHECK(cudaStreamCreateWithFlags(&s, cudaStreamDefault));
    givenAStream(d, s);
}
void fromPool(cudaMemPool_t pool, cudaStream_t s) {
    float* d;
    CHECK(cudaMallocAsync(&d, 16, pool, s));
    scale<<<1, 32>>>(d, 4);  // WANT
}
void copiedOnTheDefaultStream(float* d, float* h, cudaStream_t s) {
    CHECK(cudaMemsetAsync(d, 0, 4, s));
    scale<<<1, 32>>>(d, 1);  // WANT
    CHECK(cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost));
}

void ignoresItsStream(float* d, cudaStream_t s) {
    scale<<<1, 32>>>(d, 1);  // WANT
    scale<<<1, 32, 0>>>(d, 2);
    if (s == 0) CHECK(cudaDeviceSynchronize());
}
void ignoresItAndWaits(float* d, float* h, cudaStream_t s) {
    scale<<<1, 32>>>(d, 1);  // WANT
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost));
}
void meansToIgnoreIt(float* d, cudaStream_t s) {
    (void)s;
    scale<<<1, 32>>>(d, 1);
}

struct stream_view {
    cudaStream_t value() const;
};
struct Handle {
    cudaStream_t get_stream() const;
};
void ignoresAView(float* d, stream_view stream) { scale<<<1, 32>>>(d, 1); }  // WANT
void passesZeroInstead(float* d, cudaStream_t s) { scale<<<1, 32, 0, 0>>>(d, 1); }  // WANT
void secondLaunch(float* a, float* b, const Handle& handle) {
    scale<<<1, 32, 0, handle.get_stream()>>>(a, 1);
    scale<<<1, 32>>>(b, 1);  // WANT
}
void fetchesItsStream(float* d, const Handle& handle) {
    auto stream = handle.get_stream();
    scale<<<1, 32, 0, stream>>>(d, 1);
}
void unlikeItsSiblings(float* d, const Handle& handle) { scale<<<1, 32>>>(d, 1); }  // WANT
static void takesNoStream(float* d) { scale<<<1, 32>>>(d, 1); }  // WANT
void callsIt(float* d, cudaStream_t s) {
    CHECK(cudaMemsetAsync(d, 0, 4, s));
    takesNoStream(d);
}
void oneArmOfADispatch(float* d, int n, cudaStream_t s) {
    if (n > 32) scale<<<2, 32, 0, s>>>(d, n);
    else scale<<<1, 32>>>(d, n);  // WANT
}
void getStream(const Handle&, cudaStream_t*);
void fetchesItByAddress(float* d, float* e, const Handle& handle) {
    cudaStream_t stream;
    getStream(handle, &stream);
    scale<<<1, 32, 0, stream>>>(d, 1);
    scale<<<1, 32>>>(e, 1);  // WANT
}
void choosesByTheStream(float* d, cudaStream_t s) {
    if (s) scale<<<1, 32, 0, s>>>(d, 1);
    else scale<<<1, 32>>>(d, 1);
}

void onTheCurrentStream(torch::Tensor x) { scale<<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<float>(), 1); }
void offTheCurrentStream(torch::Tensor x) {
    AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "off", [&] {
        scale<<<1, 32>>>(x.data_ptr<scalar_t>(), 1);  // WANT
    });
    scale<<<1, 32>>>(x.data_ptr<float>(), 2);
}
void asksAndForgets(torch::Tensor x) {
    auto stream = at::cuda::getCurrentCUDAStream();
    scale<<<1, 32>>>(x.data_ptr<float>(), 1);  // WANT
}
static void givenATensorsMemory(float* d) {
    CHECK(cudaMemset(d, 0, 4));
    scale<<<1, 32>>>(d, 1);  // WANT
}
void givesATensorsMemory(torch::Tensor x) { givenATensorsMemory(x.data_ptr<float>()); }
void setApartByWaits(torch::Tensor x) {
    CHECK(cudaDeviceSynchronize());
    scale<<<1, 32>>>(x.data_ptr<float>(), 1);
    CHECK(cudaDeviceSynchronize());
}
void knowsNoTensors(float* d) { scale<<<1, 32>>>(d, 1); }

static void followsAnExchange(float* d) { scale<<<1, 32>>>(d, 1); }  // WANT hint
template <typename Link> void exchanges(Link* link, float* d, cudaStream_t s) {
    link->exchange(d, s);
    followsAnExchange(d);
}
template <typename Vector> void fetchesWithThrust(Vector& indices, float* h, float* d, cudaStream_t s) {
    scale<<<1, 32>>>(indices.raw(), 1);  // WANT hint
    thrust::copy(indices.begin(), indices.end(), h);
    scale<<<1, 32, 0, s>>>(d, 1);
}

struct SolverContext { cudaStream_t get_stream() const; };
struct PlainContext { int device() const; };
void givenAContext(const SolverContext& context, float* d) { scale<<<1, 32>>>(d, 1); }  // WANT
void givenOneWithoutAStream(const PlainContext& context, float* d) { scale<<<1, 32>>>(d, 1); }

namespace settings { cudaStream_t chosen_stream(); }
void onlyCopiesOnASetting(float* d, float* h) {
    CHECK(cudaMemcpyAsync(d, h, 4, cudaMemcpyHostToDevice, settings::chosen_stream()));
    scale<<<1, 32>>>(d, 1);  // WANT hint
}
void launchesOnASetting(float* d) {
    scale<<<1, 32, 0, settings::chosen_stream()>>>(d, 1);
    scale<<<1, 32>>>(d, 1);  // WANT
}
void ignoresItAfterAWait(float* d, cudaStream_t s) {
    CHECK(cudaDeviceSynchronize());
    scale<<<1, 32>>>(d, 1);  // WANT hint
}

void leavesAZeroAmidItsStream(float* d, cudaStream_t s) {
    CHECK(cudaMemsetAsync(d, 0, 16, s));
    scale<<<1, 32, 0, 0>>>(d, 4);  // WANT
}

void waitsOnlyBeforeIt(float* d, cudaStream_t s) {
    CHECK(cudaStreamSynchronize(s));
    scale<<<1, 32>>>(d, 4);  // WANT
    scale<<<1, 32, 0, s>>>(d + 4, 4);
}
void waitsOnBothSides(float* d, float* e, cudaStream_t s) {
    CHECK(cudaStreamSynchronize(s));
    scale<<<1, 32>>>(d, 4);
    CHECK(cudaDeviceSynchronize());
    scale<<<1, 32, 0, s>>>(e, 4);
}
void handsOverByAnEvent(float* d, cudaEvent_t scaled, cudaStream_t s) {
    scale<<<1, 32>>>(d, 4);
    CHECK(cudaEventRecord(scaled));
    CHECK(cudaStreamWaitEvent(s, scaled, 0));
    scale<<<1, 32, 0, s>>>(d, 4);
}

extern bool tracing;
#define AFTER_LAUNCH() do { if (tracing) cudaDeviceSynchronize(); } while (0)
#define FINISH_LAUNCH() do { cudaDeviceSynchronize(); } while (0)
void waitsOnlyWhenTracing(float* d, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(d, 4);
    AFTER_LAUNCH();
    scale<<<1, 32>>>(d, 4);  // WANT
}
void alwaysWaitsInAMacro(float* d, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(d, 4);
    FINISH_LAUNCH();
    scale<<<1, 32>>>(d, 4);
}
size_t barrierBytes();
void onlySoundsLikeAWait(float* d, cudaStream_t s) {
    scale<<<1, 32, 0, s>>>(d, 4);
    scale<<<1, 32, barrierBytes()>>>(d, 4);  // WANT
}

#define SCALE_FIRST(count) scale<<<1, 32>>>(d, count)
void launchesInAMacro(float* d, cudaStream_t s) {
    SCALE_FIRST(4);  // WANT
}

static void scalesTheTail(float* d) { scale<<<1, 32>>>(d + 4, 4); }  // WANT
void dropsItsStreamForAHelper(float* d, cudaStream_t s) { scalesTheTail(d); }
static void scalesForAnyone(float* d) { scale<<<1, 32>>>(d + 4, 4); }
void oneCallerHasAStream(float* d, cudaStream_t s) { scalesForAnyone(d); }
void theOtherHasNone(float* d) { scalesForAnyone(d); }

struct ScaleParams { float* data; cudaStream_t stream; };
struct SizeParams { float* data; int streams; };
void givenItAmongItsArguments(const ScaleParams& params) { scale<<<1, 32>>>(params.data, 4); }  // WANT
void givenOnlyACount(const SizeParams& params) { scale<<<1, 32>>>(params.data, 4); }
class Smoother {
    cudaStream_t stream_;
    float* data_;
    void forward() { scale<<<1, 32, 0, stream_>>>(data_, 4); }
    void backward() { scale<<<1, 32>>>(data_, 4); }  // WANT
};

struct Device { cudaStream_t onlyStream; };
void open(Device* device) { device->onlyStream = nullptr; }
static void getsOnlyNull(float* d, cudaStream_t s) { scale<<<1, 32>>>(d, 4); }  // WANT hint
void passesTheFixedStream(Device* device, float* d) { getsOnlyNull(d, device->onlyStream); }
struct Queue { cudaStream_t chosenStream; };
void reset(Queue* queue) { queue->chosenStream = nullptr; }
void choose(Queue* queue, cudaStream_t s) { queue->chosenStream = s; }
static void getsAChosenOne(float* d, cudaStream_t s) { scale<<<1, 32>>>(d, 4); }  // WANT
void passesTheChosenStream(Queue* queue, float* d) { getsAChosenOne(d, queue->chosenStream); }

static void waitsThenLaunches(float* d, cudaStream_t s) {
    CHECK(cudaStreamSynchronize(s));
    scale<<<1, 32, 0, s>>>(d, 4);
}
void followsAHelperThatGoesOn(float* d, float* e, cudaStream_t s) {
    waitsThenLaunches(d, s);
    scale<<<1, 32>>>(e, 4);  // WANT
}
__host__ __device__ cudaError_t dispatchFromEitherSide(float* d, cudaStream_t s) {
    scale<<<1, 256>>>(d, 1);  // WANT
    scale<<<2, 256, 0, s>>>(d, 1);
    return cudaPeekAtLastError();
}
void waitsOnlyToDebug(float* d, cudaStream_t s, bool debugSynchronous) {
    CHECK(cudaMemsetAsync(d, 0, 4, s));
    scale<<<1, 256>>>(d + 256, 1);  // WANT
    if (debugSynchronous) CHECK(cudaDeviceSynchronize());
}
