#include "common.cuh"
#include <algorithm>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

__managed__ int counter;
__global__ void count() { atomicAdd(&counter, 1); }
__global__ void reads(const float* in, float* out) { *out = *in; }

void managed(int n) {
    float* m;
    CHECK(cudaMallocManaged(&m, n * sizeof(float)));
    scale<<<1, 32>>>(m, n);
    for (int i = 0; i < n; ++i)
        printf("%f\n", m[i]);  // WANT
}
int managedVariable() {
    count<<<1, 32>>>();
    return counter;  // WANT
}
float pinned(float* d, cudaStream_t s) {
    float* h;
    CHECK(cudaMallocHost(&h, 16));
    CHECK(cudaMemcpyAsync(h, d, 16, cudaMemcpyDeviceToHost, s));
    return h[0];  // WANT
}
float wrongStream(float* d, cudaStream_t s, cudaStream_t other) {
    float* h;
    CHECK(cudaMallocHost(&h, 16));
    CHECK(cudaMemcpyAsync(h, d, 16, cudaMemcpyDeviceToHost, s));
    CHECK(cudaStreamSynchronize(other));
    return h[0];  // WANT
}

static void finish() { CHECK(cudaDeviceSynchronize()); }
float right(float* d, cudaStream_t s, cudaEvent_t done) {
    float *m, *h, total = 0;
    CHECK(cudaMallocManaged(&m, 16));
    CHECK(cudaMallocHost(&h, 16));
    reads<<<1, 1>>>(m, d);
    total += m[0];
    scale<<<1, 32>>>(m, 4);
    finish();
    total += m[0];
    CHECK(cudaMemcpyAsync(h, d, 16, cudaMemcpyDeviceToHost, s));
    CHECK(cudaEventRecord(done, s));
    while (cudaEventQuery(done) == cudaErrorNotReady) { }
    return total + h[0];
}

float pageable(float* d, cudaStream_t s) {
    float x;
    CHECK(cudaMemcpyAsync(&x, d, 4, cudaMemcpyDeviceToHost, s));
    return x;  // WANT
}
float pageableOnTheDefaultStream(float* d) {
    float x;
    CHECK(cudaMemcpyAsync(&x, d, 4, cudaMemcpyDeviceToHost));
    return x;  // WANT strict
}

template <typename T> struct host_vector {
    T* data();
    T& operator[](int);
    T& back();
};
template <typename T> void download(T* to, const T* from, int n, cudaStream_t s) {
    CHECK(cudaMemcpyAsync(to, from, n * sizeof(T), cudaMemcpyDefault, s));
}
int throughAWrapper(const int* d, cudaStream_t s) {
    int total;
    download(&total, d, 1, s);
    return total;  // WANT
}
int fromAContainer(const int* d, host_vector<int> sizes, cudaStream_t s) {
    host_vector<int> offsets;
    CHECK(cudaMemcpyAsync(offsets.data(), d, 16, cudaMemcpyDeviceToHost, s));
    return offsets.back();  // WANT
}
void refillsTooSoon(float* d, float* e, cudaStream_t s) {
    float* h;
    CHECK(cudaMallocHost(&h, 16));
    CHECK(cudaMemcpyAsync(d, h, 16, cudaMemcpyHostToDevice, s));
    h[1] = 1;  // WANT
    CHECK(cudaMemcpyAsync(e, h, 16, cudaMemcpyHostToDevice, s));
}
void sourceEnds(float* d, int n, cudaStream_t s) {
    std::vector<float> ones(n, 1);
    CHECK(cudaMemcpyAsync(d, ones.data(), n * sizeof(float), cudaMemcpyHostToDevice, s));  // WANT hint
}
void sourceLasts(float* d, int n, cudaStream_t s) {
    std::vector<float> ones(n, 1);
    CHECK(cudaMemcpyAsync(d, ones.data(), n * sizeof(float), cudaMemcpyHostToDevice, s));
    CHECK(cudaStreamSynchronize(s));
}

float times(float* d, cudaEvent_t start, cudaEvent_t stop) {
    float ms;
    CHECK(cudaEventRecord(start));
    scale<<<1, 32>>>(d, 1);
    CHECK(cudaEventRecord(stop));
    CHECK(cudaEventElapsedTime(&ms, start, stop));  // WANT
    CHECK(cudaEventRecord(stop));
    CHECK(cudaEventSynchronize(stop));
    CHECK(cudaEventElapsedTime(&ms, start, stop));
    return ms;
}

int MPI_Send(const void*, int, int, int, int, int);
void sends(float* d, float* in, int n) {
    reads<<<1, 1>>>(in, d);
    MPI_Send(in, n, 0, 1, 0, 0);
    MPI_Send(d, n, 0, 1, 0, 0);  // WANT
    CHECK(cudaDeviceSynchronize());
    MPI_Send(d, n, 0, 1, 0, 0);
}

void consumes(float* d, float* h, int n, cudaStream_t upload, cudaStream_t compute) {
    CHECK(cudaMemcpyAsync(d, h, n * sizeof(float), cudaMemcpyHostToDevice, upload));
    scale<<<1, 32, 0, compute>>>(d, n);  // WANT
}
void consumesAfterAnEvent(float* d, float* h, int n, cudaEvent_t arrived, cudaStream_t upload, cudaStream_t compute) {
    CHECK(cudaMemcpyAsync(d, h, n * sizeof(float), cudaMemcpyHostToDevice, upload));
    CHECK(cudaEventRecord(arrived, upload));
    CHECK(cudaStreamWaitEvent(compute, arrived, 0));
    scale<<<1, 32, 0, compute>>>(d, n);
}
void sharesByHalves(float* d, float* h, int n, cudaStream_t upload, cudaStream_t compute) {
    CHECK(cudaMemcpyAsync(d, h, n * sizeof(float), cudaMemcpyHostToDevice, upload));
    scale<<<1, 32, 0, compute>>>(d + n, n);
}

class Matrix {
    float* data_;
    cudaStream_t stream_;
    void copyTo(float* h) { CHECK(cudaMemcpyAsync(h, data_, 16, cudaMemcpyDeviceToHost, stream_)); }  // WANT
    void copyToAsync(float* h) { CHECK(cudaMemcpyAsync(h, data_, 16, cudaMemcpyDeviceToHost, stream_)); }
};

static float firstOf(const float* values) { return values[0]; }
float readsInAHelper(float* d, cudaStream_t s) {
    float* h;
    CHECK(cudaMallocHost(&h, 16));
    CHECK(cudaMemcpyAsync(h, d, 16, cudaMemcpyDeviceToHost, s));
    return firstOf(h);  // WANT
}

template <typename T> struct pinned_vector {
    explicit pinned_vector(size_t size);
    T* data();
    T& operator[](size_t i);
};
template <typename T> void fetchElements(T* to, const T* from, size_t n, cudaStream_t s) {
    CHECK(cudaMemcpyAsync(to, from, n * sizeof(T), cudaMemcpyDeviceToHost, s));
}
int throughAVectorsWrapper(const int* d, cudaStream_t s) {
    pinned_vector<int> early(4), late(4);
    fetchElements(early.data(), d, 4, s);
    fetchElements(late.data(), d, 4, s);
    int first = early[0];  // WANT
    CHECK(cudaStreamSynchronize(s));
    return first + late[0];
}
pinned_vector<int> make_host_vector_async(const int* d, size_t n, cudaStream_t s);
int fromAFetchingFunction(const int* d, cudaStream_t s) {
    auto late = make_host_vector_async(d, 4, s);
    auto early = make_host_vector_async(d, 4, s);
    int first = early[0];  // WANT
    CHECK(cudaStreamSynchronize(s));
    return first + late[0];
}

template <typename T> struct Progress { T change, limit; };
template <typename T> bool readsAField(Progress<T>* d, cudaStream_t s) {
    Progress<T> progress;
    CHECK(cudaMemcpyAsync(&progress, d, sizeof(progress), cudaMemcpyDeviceToHost, s));
    return progress.change < progress.limit;  // WANT
}
template <typename Settings> void printsAField(Settings* settings, float* d, cudaStream_t s) {
    CHECK(cudaMemcpyAsync(&settings->rate, d, 4, cudaMemcpyDeviceToHost, s));
    printf("%f\n", settings->decay);
    printf("%f\n", settings->rate);  // WANT
}
template <typename T> bool readsAFieldInTime(Progress<T>* d, cudaStream_t s) {
    Progress<T> progress;
    CHECK(cudaMemcpyAsync(&progress, d, sizeof(progress), cudaMemcpyDeviceToHost, s));
    CHECK(cudaMemcpyAsync(d + 1, &progress, sizeof(progress), cudaMemcpyHostToDevice, s));
    CHECK(cudaStreamSynchronize(s));
    return progress.change < progress.limit;
}
bool scansAPointer(int* h, int* d, int n, cudaStream_t s) {
    CHECK(cudaMemcpyAsync(h, d, n * sizeof(int), cudaMemcpyDeviceToHost, s));
    return std::is_sorted(h, h + n);  // WANT
}
bool scansAVector(int* d, int n, cudaStream_t s) {
    std::vector<int> h(n);
    CHECK(cudaMemcpyAsync(h.data(), d, n * sizeof(int), cudaMemcpyDeviceToHost, s));
    return std::is_sorted(std::begin(h), std::end(h));  // WANT
}
bool onlyMeasuresAVector(int* d, int n, cudaStream_t s) {
    std::vector<int> h(n);
    CHECK(cudaMemcpyAsync(h.data(), d, n * sizeof(int), cudaMemcpyDeviceToHost, s));
    bool isEmpty = std::distance(h.begin(), h.end()) == 0;
    CHECK(cudaStreamSynchronize(s));
    return isEmpty;
}

bool readsThroughAPointer(int* status, const int* d, cudaStream_t s) {
    CHECK(cudaMemcpyAsync(status, d, sizeof(int), cudaMemcpyDeviceToHost, s));
    return *status == 0;  // WANT
}
struct Factorization {
    pinned_vector<int> pivots;
    bool isSingular(const int* d, cudaStream_t s) {
        CHECK(cudaMemcpyAsync(pivots.data(), d, 16, cudaMemcpyDeviceToHost, s));
        return pivots[0] != 0;  // WANT
    }
};
template <typename Flag> void testsInTheLoopsHead(float* d, const Flag* changed, cudaStream_t s) {
    Flag again = 1;
    while (again) {  // WANT
        scale<<<1, 32, 0, s>>>(d, 4);
        CHECK(cudaMemcpyAsync(&again, changed, sizeof(Flag), cudaMemcpyDefault, s));
    }
}
template <typename Flag> void waitsInEachPass(float* d, const Flag* changed, cudaStream_t s) {
    Flag again = 1;
    while (again) {
        CHECK(cudaMemcpyAsync(&again, changed, sizeof(Flag), cudaMemcpyDefault, s));
        CHECK(cudaStreamSynchronize(s));
    }
}
void divide(float* d, float by, cudaStream_t s);
template <typename T> void passesItBeforeTheCallCanWait(T* d, cudaStream_t s) {
    T total;
    CHECK(cudaMemcpyAsync(&total, d, sizeof(T), cudaMemcpyDeviceToHost, s));
    divide(d, total + 1, s);  // WANT
}

struct Mirrored {
    void device_to_host_async(cudaStream_t s);
    void device_to_host(cudaStream_t s);
    int& operator[](int i);
};
int readsAMirror(Mirrored& early, Mirrored& late, cudaStream_t s) {
    late.device_to_host(s);
    int sum = late[0];
    early.device_to_host_async(s);
    return sum + early[0];  // WANT
}

void sortsOnTheHost(const int* d, cudaStream_t s) {
    std::vector<int> labels(4);
    CHECK(cudaMemcpyAsync(labels.data(), d, 16, cudaMemcpyDeviceToHost, s));
    thrust::sort(thrust::host, labels.begin(), labels.end());  // WANT
}
struct Session { cudaStream_t get_stream() const; void drain() const; };
int readsAfterAGetter(const Session& session, float* d, const int* count, const int* sizes) {
    std::vector<int> h(1);
    CHECK(cudaMemcpyAsync(h.data(), count, 4, cudaMemcpyDeviceToHost, session.get_stream()));
    scale<<<1, 32, 0, session.get_stream()>>>(d, 4);
    return *h.data();  // WANT
}
int readsAfterAnUnseenMethod(const Session& session, const int* count) {
    std::vector<int> h(1);
    CHECK(cudaMemcpyAsync(h.data(), count, 4, cudaMemcpyDeviceToHost, session.get_stream()));
    session.drain();
    return *h.data();
}
std::vector<int> handsOutTooSoon(const int* d, cudaStream_t s) {
    std::vector<int> h(4);
    CHECK(cudaMemcpyAsync(h.data(), d, 16, cudaMemcpyDeviceToHost, s));
    return h;  // WANT
}
std::vector<int> handsOutAsync(const int* d, cudaStream_t s) {
    std::vector<int> h(4);
    CHECK(cudaMemcpyAsync(h.data(), d, 16, cudaMemcpyDeviceToHost, s));
    return h;
}
struct Mirror {
    void to_host(cudaStream_t stream, bool waits = false);
    int operator[](int i) const;
};
int readsAMirrorWithAFlag(Mirror& early, Mirror& late, cudaStream_t s) {
    late.to_host(s, true);
    int first = late[0];
    early.to_host(s);
    return first + early[0];  // WANT
}
namespace raft { template <typename To, typename From> void copy(const Session&, To&, const From&); }
int readsACopiedView(const Session& session, const Mirror& onDevice, const std::vector<int>& kept, cudaStream_t s) {
    std::vector<int> h(4), twin(4);
    raft::copy(session, twin, kept);
    int first = twin[0];
    raft::copy(session, h, onDevice);
    return first + h[0];  // WANT
}
void forksWithoutWaiting(const float* in, float* out, cudaStream_t s) {
    cudaStream_t side;
    CHECK(cudaStreamCreate(&side));
    reads<<<1, 1, 0, side>>>(in, out);  // WANT
    CHECK(cudaStreamSynchronize(side));
}
void forksAfterAnEvent(const float* in, float* out, cudaEvent_t ready, cudaStream_t s) {
    cudaStream_t side;
    CHECK(cudaStreamCreate(&side));
    CHECK(cudaEventRecord(ready, s));
    CHECK(cudaStreamWaitEvent(side, ready));
    reads<<<1, 1, 0, side>>>(in, out);
    CHECK(cudaStreamSynchronize(side));
}
void updateHost(int* to, const int* from, size_t count, cudaStream_t stream);
int readsAfterAnUnseenCopy(const int* d, cudaStream_t s) {
    int settled, early;
    updateHost(&settled, d, 1, s);
    CHECK(cudaStreamSynchronize(s));
    updateHost(&early, d + settled, 1, s);
    return early;  // WANT
}

#include <library.cuh>
namespace misplaced {
void refillsStage(const float* const* parts, float* out, cudaStream_t s, cudaEvent_t sent) {
    float *stage, *waitedFor;
    cudaMallocHost(&stage, 64);
    cudaMallocHost(&waitedFor, 64);
    for (int i = 0; i < 4; i++) {
        memcpy(stage, parts[i], 64);  // WANT
        cudaMemcpyAsync(out + 16 * i, stage, 64, cudaMemcpyHostToDevice, s);
    }
    for (int i = 0; i < 4; i++) {
        cudaEventSynchronize(sent);
        memcpy(waitedFor, parts[i], 64);
        cudaMemcpyAsync(out + 16 * i, waitedFor, 64, cudaMemcpyHostToDevice, s);
        cudaEventRecord(sent, s);
    }
}
void recordsOnTheWaiter(float* d, const float* h, int n, cudaStream_t up, cudaStream_t run, cudaEvent_t ready) {
    cudaMemcpyAsync(d, h, n * sizeof(float), cudaMemcpyHostToDevice, up);
    cudaEventRecord(ready, run);
    cudaStreamWaitEvent(run, ready);
    scale<<<1, 32, 0, run>>>(d, n);  // WANT
}
void recordsTooSoon(float* d, const float* h, int n, cudaStream_t up, cudaStream_t run, cudaEvent_t ready) {
    cudaEventRecord(ready, up);
    cudaMemcpyAsync(d, h, n * sizeof(float), cudaMemcpyHostToDevice, up);
    cudaStreamWaitEvent(run, ready);
    scale<<<1, 32, 0, run>>>(d, n);  // WANT
}
void recordsRightly(float* d, const float* h, int n, cudaStream_t up, cudaStream_t run, cudaEvent_t ready) {
    cudaMemcpyAsync(d, h, n * sizeof(float), cudaMemcpyHostToDevice, up);
    cudaEventRecord(ready, up);
    cudaStreamWaitEvent(run, ready);
    scale<<<1, 32, 0, run>>>(d, n);
}
float waitsForAnEarlierEvent(const float* d, cudaStream_t s, cudaEvent_t done) {
    float* h;
    cudaMallocHost(&h, sizeof(float));
    cudaEventRecord(done, s);
    cudaMemcpyAsync(h, d, sizeof(float), cudaMemcpyDeviceToHost, s);
    cudaEventSynchronize(done);
    return h[0];  // WANT
}
void overwritesInTheNextPass(float* in, const float* h, int n, cudaStream_t up, cudaStream_t run, cudaEvent_t loaded) {
    for (int i = 0; i < 4; i++) {
        cudaMemcpyAsync(in, h + i * n, n * sizeof(float), cudaMemcpyHostToDevice, up);  // WANT
        cudaEventRecord(loaded, up);
        cudaStreamWaitEvent(run, loaded);
        scale<<<1, 32, 0, run>>>(in, n);
    }
}
void waitsBothWays(float* in, const float* h, int n, cudaStream_t up, cudaStream_t run, cudaEvent_t loaded, cudaEvent_t used) {
    for (int i = 0; i < 4; i++) {
        cudaStreamWaitEvent(up, used);
        cudaMemcpyAsync(in, h + i * n, n * sizeof(float), cudaMemcpyHostToDevice, up);
        cudaEventRecord(loaded, up);
        cudaStreamWaitEvent(run, loaded);
        scale<<<1, 32, 0, run>>>(in, n);
        cudaEventRecord(used, run);
    }
}
void freesOnAnother(float* scratch, int n, cudaStream_t side, cudaStream_t first) {
    scale<<<1, 32, 0, side>>>(scratch, n);
    cudaFreeAsync(scratch, first);  // WANT
}
void readsWhatArrives(float* sums, int n, cudaStream_t talk, cudaStream_t run) {
    ncclAllReduce(sums, sums, n, talk);
    scale<<<1, 32, 0, run>>>(sums, n);  // WANT
}
void fillsAfterCapture(float* d, cudaStream_t s, cudaGraph_t* graph) {
    float* h;
    cudaMallocHost(&h, sizeof(float));
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(d, h, sizeof(float), cudaMemcpyHostToDevice, s);
    cudaStreamEndCapture(s, graph);
    h[0] = 1;
}
__global__ void interior(float* u, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= 4 && i < n) u[i] += 1;
}
void overlapsHalo(float* u, const float* halo, int n, cudaStream_t run, cudaStream_t talk) {
    interior<<<1, 32, 0, run>>>(u, n);
    cudaMemcpyAsync(u, halo, n * sizeof(float) / 8, cudaMemcpyHostToDevice, talk);
}
void printsBeforeTheFirstPass(int n) {
    float* u;
    cudaMallocManaged(&u, n * sizeof(float));
    for (int pass = 0; pass < 4; pass++) {
        if (pass == 0) printf("%f", u[0]);
        scale<<<1, 32>>>(u, n);
    }
}
struct Progress { int steps; float energy; };
__global__ void advance(Progress* progress) { progress->energy += 1; }
float readsBesideTheKernel(int n, int total) {
    Progress* progress;
    float* values;
    cudaMallocHost(&progress, sizeof(Progress));
    cudaMallocHost(&values, total * sizeof(float));
    advance<<<1, 1>>>(progress);
    scale<<<1, 32>>>(values, n);
    float sum = progress->steps;
    for (int i = n; i < total; i++) sum += values[i];
    volatile float* polled = values;
    return sum + *polled + progress->energy;  // WANT
}
}  // namespace misplaced
