#include "common.cuh"
#include <memory>
#include <utility>
#include <library.cuh>
#include <thrust/device_vector.h>

float sum(float* h) {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT
    CHECK(cudaMemcpy(h, d, 16, cudaMemcpyDeviceToHost));
    return h[0];
}
void eachPass(int n) {
    for (int i = 0; i < n; ++i) {
        float* staging;
        CHECK(cudaMallocHost(&staging, 16));  // WANT
        scale<<<1, 32>>>(staging, 4);
    }
}
void freedOnceAfterTheLoop(int n) {
    float* d = nullptr;
    for (int i = 0; i < n; ++i) {
        CHECK(cudaMalloc(&d, 16));  // WANT
        scale<<<1, 32>>>(d, 4);
    }
    CHECK(cudaFree(d));
}
void earlyReturn(int n) {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT
    if (n == 0) return;
    CHECK(cudaFree(d));
}
void overwritten() {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT
    CHECK(cudaMalloc(&d, 32));
    CHECK(cudaFree(d));
}

static float* cache;
struct Holder { float* p; };
void adopt(float*);
std::pair<float*, int> returned() { float* d; CHECK(cudaMalloc(&d, 16)); return {d, 4}; }
Holder inStruct() { Holder h; CHECK(cudaMalloc(&h.p, 16)); return h; }
void handedOn(float*& out, std::vector<float*>& all) {
    float *a, *b, *c, *e;
    static float* once;
    CHECK(cudaMalloc(&out, 16));
    CHECK(cudaMalloc(&cache, 16));
    CHECK(cudaMalloc(&once, 16));
    CHECK(cudaMalloc(&a, 16));
    CHECK(cudaMalloc(&b, 16));
    CHECK(cudaMalloc(&c, 16));
    CHECK(cudaMalloc(&e, 16));
    adopt(a);
    all.push_back(b);
    std::shared_ptr<float> owner(c, cudaFree);
    auto later = [e] { cudaFree(e); };
}
int onFailure(bool wanted) {
    float* d = nullptr;
    if (wanted && cudaMalloc(&d, 16) != cudaSuccess) return 1;
    if (cudaMemset(d, 0, 16) != cudaSuccess) return -1;
    if (d) CHECK(cudaFree(d));
    return 0;
}

int main() {
    float *a, *b, *d;
    CHECK(cudaMalloc(&a, 16));
    CHECK(cudaMalloc(&b, 16));
    CHECK(cudaMalloc(&d, 16));  // WANT
    CHECK(cudaFree(a));
    CHECK(cudaFree(b));
    return 0;
}

void intoEachElement(std::vector<float*>& planes) {
    for (auto& plane : planes) CHECK(cudaMalloc(&plane, 16));
}

void inStreamOrder(cudaStream_t s) {
    float* d;
    CHECK(cudaMallocAsync(&d, 16, s));  // WANT
    scale<<<1, 32, 0, s>>>(d, 4);
}
void fromPool(cudaMemPool_t pool, cudaStream_t s) {
    float* d;
    CHECK(cudaMallocAsync(&d, 16, pool, s));  // WANT
    scale<<<1, 32, 0, s>>>(d, 4);
}
void stillBusyOnAnotherStream(cudaStream_t s, cudaStream_t other) {
    float* d;
    CHECK(cudaMallocAsync(&d, 16, s));  // WANT
    CHECK(cudaStreamSynchronize(s));
    scale<<<1, 32, 0, other>>>(d, 4);
}
void streamIsGone(cudaStream_t s) {
    float* d;
    CHECK(cudaMallocAsync(&d, 16, s));  // WANT
    scale<<<1, 32, 0, s>>>(d, 4);
    CHECK(cudaStreamSynchronize(s));
    CHECK(cudaStreamDestroy(s));
}
cudaGraph_t captured(cudaStream_t s) {
    float* d;
    cudaGraph_t graph;
    CHECK(cudaMalloc(&d, 16));  // WANT
    CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
    scale<<<1, 32, 0, s>>>(d, 4);
    CHECK(cudaStreamEndCapture(s, &graph));
    return graph;
}

#define FORGET(pointer) pointer = nullptr
void forgotten() {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT
    CHECK(cudaMemset(d, 0, 16));
    FORGET(d);
}
bool returnsEitherWay(int n) {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT
    scale<<<1, 32>>>(d, 4);
    if (n > 4) {
        return true;
    } else {
        return false;
    }
}
bool usedInABranch(int n) {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT
    if (n > 4) {
        scale<<<1, 32>>>(d, 4);
        return true;
    } else {
        return false;
    }
}
void skipsTheRest(int n) {
    for (int i = 0; i < n; ++i) {
        float* d;
        CHECK(cudaMalloc(&d, 16));  // WANT
        scale<<<1, 32>>>(d, 4);
        if (i % 2) continue;
        puts("even");
    }
}
void leavesBeforeItsUse(int n) {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT
    if (n == 0) return;
    scale<<<1, 32>>>(d, n);
}
void onlySometimes(bool wanted) {
    float* d;
    if (wanted) cudaMalloc(&d, 16);  // WANT
}

namespace leavesItToTheDriver {
int main() {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT strict
    return 0;
}
}

float* retriesSmaller(size_t bytes) {
    float* data = nullptr;
    while (cudaMalloc(&data, bytes) != cudaSuccess) bytes /= 2;
    return data;
}

class Workspace {
public:
    Workspace() : forgotten_(nullptr), kept_(nullptr) {
        CHECK(cudaMalloc(&freed_, 16));
        CHECK(cudaMalloc(&forgotten_, 16));  // WANT
        CHECK(cudaMalloc(&closed_, 16));
        CHECK(cudaMalloc(&taken_, 16));
        CHECK(cudaMalloc(&kept_, 16));  // WANT
        CHECK(cudaMalloc(&kept_, 32));
    }
    ~Workspace() { cudaFree(freed_); cudaFree(kept_); }
    void run() { scale<<<1, 4>>>(this->forgotten_, 4); }
    void close() { CHECK(cudaFree(closed_)); }
    float* take() { return taken_; }

private:
    float *freed_, *forgotten_, *closed_, *taken_, *kept_;
};

class Detector {
public:
    void detect(int n) {
        CHECK(cudaMalloc(&counter_, 4));  // WANT
        CHECK(cudaMalloc(&spare_, 4));
        if (n == 0) return;
        CHECK(cudaFree(counter_));
        CHECK(cudaFree(spare_));
        spare_ = nullptr;
    }
    ~Detector() { cudaFree(spare_); }

private:
    float *counter_, *spare_;
};

float* remembered;
void borrowing(float* p, int depth) {
    scale<<<1, 4>>>(p, 4);
    if (depth > 0) CHECK(cudaMemset(p + 1, 0, 4));
}
struct Stage { virtual void use(float* p) { borrowing(p, 1); } virtual void hold(float* p) { remembered = p; } };
void lends(Stage& stage) {
    float *lent, *given;
    CHECK(cudaMalloc(&lent, 16));  // WANT
    CHECK(cudaMalloc(&given, 16));
    stage.use(lent);
    stage.hold(given);
}

void destroyStream(cudaStream_t stream) { CHECK(cudaStreamDestroy(stream)); }
void keepStream(cudaStream_t stream);
void lostHandles(float* data) {
    cudaStream_t stream;
    cudaEvent_t start, stop;
    CHECK(cudaStreamCreate(&stream));  // WANT
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));  // WANT
    scale<<<1, 4, 0, stream>>>(data, 4);
    CHECK(cudaEventRecord(stop, stream));
    CHECK(cudaEventDestroy(start));
}
cudaStream_t handedOn(cudaStream_t* out) {
    static cudaStream_t cached;
    cudaStream_t returned, stored, kept, destroyed;
    CHECK(cudaStreamCreate(&cached));
    CHECK(cudaStreamCreate(&returned));
    CHECK(cudaStreamCreate(&stored));
    CHECK(cudaStreamCreate(&kept));
    CHECK(cudaStreamCreate(&destroyed));
    *out = stored;
    keepStream(kept);
    destroyStream(destroyed);
    return returned;
}

void render(cudaStream_t stream);
__global__ void samples(cudaTextureObject_t texture);
void lostTexture(const cudaResourceDesc* resource, const cudaTextureDesc* how) {
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, resource, how, nullptr));  // WANT
    samples<<<1, 4>>>(texture);
}
void lostArray(const cudaChannelFormatDesc* format) {
    cudaArray_t array;
    CHECK(cudaMallocArray(&array, format, 4, 4));  // WANT
}
void lostStreams() {
    cudaStream_t streams[2];
    for (int i = 0; i < 2; ++i) CHECK(cudaStreamCreate(&streams[i]));  // WANT
    render(streams[0]);
}
void returnsPastTheEvent(int n) {
    cudaEvent_t done;
    CHECK(cudaEventCreate(&done));  // WANT
    if (n == 0) return;
    CHECK(cudaEventDestroy(done));
}

class Pipeline {
public:
    Pipeline() {
        CHECK(cudaStreamCreate(&stream_));
        CHECK(cudaEventCreate(&ready_));  // WANT
        CHECK(cudaMalloc(&input_, 16));
        for (int i = 0; i < 2; ++i) {
            CHECK(cudaMalloc(&stages_[i], 16));  // WANT
            CHECK(cudaEventCreate(&marks_[i]));
        }
    }
    ~Pipeline() {
        cudaStreamDestroy(stream_);
        cudaFree(input_);
        for (cudaEvent_t mark : marks_) cudaEventDestroy(mark);
    }
    void resize(size_t bytes) { CHECK(cudaMalloc(&input_, bytes)); }  // WANT
    void run() {
        scale<<<1, 4, 0, stream_>>>(stages_[0], 4);
        CHECK(cudaEventRecord(ready_, stream_));
    }

private:
    cudaStream_t stream_;
    cudaEvent_t ready_, marks_[2];
    float *input_, *stages_[2];
};

struct Model { float *weights, *moments; };
void build(Model* model) {
    CHECK(cudaMalloc(&model->weights, 16));
    CHECK(cudaMalloc(&model->moments, 16));  // WANT
}
void dismantle(Model* model) { CHECK(cudaFree(model->weights)); }

struct Pool {
    void* AllocScratch(size_t);
    void FreeScratch(void*);
};
float* fromAPool(Pool& pool, int n) {
    float* returned = static_cast<float*>(pool.AllocScratch(16));
    float* early = static_cast<float*>(pool.AllocScratch(16));      // WANT
    auto forgotten = static_cast<float*>(pool.AllocScratch(16));  // WANT
    scale<<<1, 4>>>(forgotten, 4);
    if (n == 0) return returned;
    pool.FreeScratch(early);
    return returned;
}

static void makeEvent(cudaEvent_t* event) { CHECK(cudaEventCreate(event)); }
struct Arguments { float* table; };
void submit(Arguments arguments);
class Engine {
public:
    Engine() {
        CHECK(cudaMalloc(&work_, 16));
        CHECK(cudaMalloc(&table_, 16));  // WANT
        makeEvent(&finished_);           // WANT
    }
    Engine(Engine&& other) : table_(other.table_) { other.table_ = nullptr; }
    ~Engine() { cudaFree(work_); }
    const float* table() const { return table_; }
    void run() {
        Arguments arguments;
        arguments.table = table_;
        submit(arguments);
    }

private:
    float *work_, *table_;
    cudaEvent_t finished_;
};

class Layer {
    Pool* pool_;
    float *keys_, *values_;
    void allocate() {
        keys_ = static_cast<float*>(pool_->AllocScratch(16));
        values_ = static_cast<float*>(pool_->AllocScratch(16));  // WANT
        CHECK(cudaMemset(values_, 0, 16));
    }
    void release() { pool_->FreeScratch(keys_); }
};

void meantToFail(Pool& pool) {
    void* refused = pool.AllocScratch(SIZE_MAX);
    assert(refused == nullptr);
    void* granted = pool.AllocScratch(16);  // WANT
    assert(granted != nullptr);
    float* tooLarge = nullptr;
    cudaMalloc(&tooLarge, SIZE_MAX);
    assert(!tooLarge);
}

// The bodies of these are out of sight.
template <typename T> T* deviceAlloc(size_t elements);
template <typename T> void deviceFree(T* pointer);
void solveWith(float* workspace, int n);
void adopt(float* memory);
Holder convert(float* memory);
int countPeaks(const float* values, int n);

void workspaceIsForgotten(int n) {
    float* workspace = deviceAlloc<float>(n);  // WANT
    float* adopted = deviceAlloc<float>(n);
    float* converted = deviceAlloc<float>(n);
    solveWith(workspace, n);
    adopt(adopted);
    Holder holder = convert(converted);
    deviceFree(holder.p);
}
int returnsBeforeTheHandOver(int n) {
    float* peaks = deviceAlloc<float>(n);  // WANT
    float* scores = deviceAlloc<float>(n);
    int found = countPeaks(peaks, n);
    if (found == 0) {
        deviceFree(scores);
        return 0;
    }
    adopt(peaks);
    adopt(scores);
    return found;
}
int returnsForAFailure(int n) {
    float* peaks = deviceAlloc<float>(n);
    if (!peaks) return 0;
    if (countPeaks(peaks, n) < 0) return 0;
    deviceFree(peaks);
    return 1;
}
void skipsALevel(int levels, int n) {
    for (int level = 0; level < levels; level++) {
        float* peaks = deviceAlloc<float>(n);  // WANT
        int found = countPeaks(peaks, n);
        if (found == 0) continue;
        for (int i = 0; i < found; i++) {
            if (i == level) continue;
        }
        deviceFree(peaks);
    }
}
void freesOnlyWhenItGivesUp(int n, bool isLast) {
    float* scratch = deviceAlloc<float>(n);  // WANT
    if (isLast) {
        deviceFree(scratch);
        return;
    }
    solveWith(scratch, n);
    return;
}
void growsItsScratch(int n) {
    float* scratch = deviceAlloc<float>(n);  // WANT
    solveWith(scratch, n);
    scratch = deviceAlloc<float>(2 * n);
    solveWith(scratch, 2 * n);
    deviceFree(scratch);
    scratch = deviceAlloc<float>(4 * n);
    deviceFree(scratch);
}
struct Image { float* pixels; int width; };
struct OwnedImage { float* pixels; ~OwnedImage(); };
__global__ void blur(Image image) { image.pixels[threadIdx.x] = 0; }
Image inFields(int n) {
    Image scratch, result;
    OwnedImage owned;
    scratch.pixels = deviceAlloc<float>(n);  // WANT
    result.pixels = deviceAlloc<float>(n);
    owned.pixels = deviceAlloc<float>(n);
    blur<<<1, 32>>>(scratch);
    blur<<<1, 32>>>(result);
    return result;
}
template <typename T> void allocateElements(T*& pointer, size_t n) { CHECK(cudaMalloc(&pointer, n * sizeof(T))); }
void missingFromTheList(int n) {
    float *freed, *missing;
    allocateElements(freed, n);
    allocateElements(missing, n);  // WANT
    solveWith(freed, n);
    solveWith(missing + 1, n - 1);
    CHECK(cudaFree(freed));
}

class Fixture {
    float *input_, *output_;
    void setUp() {
        allocateElements(input_, 4);
        allocateElements(output_, 4);  // WANT
        solveWith(output_, 4);
    }
    void tearDown() { CHECK(cudaFree(input_)); }
};
void inALocalTable(int n) {
    float *lost[2], *freed[2];
    for (int i = 0; i < 2; i++) {
        CHECK(cudaMalloc(&lost[i], 16));  // WANT
        CHECK(cudaMalloc(&freed[i], 16));
        scale<<<1, 4>>>(lost[i], n);
    }
    for (int i = 0; i < 2; i++) CHECK(cudaFree(freed[i]));
}
static cudaEvent_t newEvent() {
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    return event;
}
static void destroy(cudaEvent_t event) { CHECK(cudaEventDestroy(event)); }
void fromAFactory(cudaStream_t s) {
    auto lost = newEvent();  // WANT
    auto destroyed = newEvent();
    CHECK(cudaEventRecord(lost, s));
    destroy(destroyed);
}

struct Job { const float *in, *out; };
Job* lastJob();
void describe(float* in, float* out) { *lastJob() = Job{in, out}; }
void missingFromTheFrees() {
    float *in, *out;
    CHECK(cudaMalloc(&in, 16));
    CHECK(cudaMalloc(&out, 16));  // WANT
    describe(in, out);
    CHECK(cudaFree(in));
}
void adoptResult(float* in, float* out);
void handsOneOfTwoOver() {
    float *in, *out;
    CHECK(cudaMalloc(&in, 16));
    CHECK(cudaMalloc(&out, 16));
    adoptResult(in, out);
    CHECK(cudaFree(in));
}
namespace backend { void malloc(void** p, size_t bytes); void free(void* p); }
void fromANamesakeOfMalloc() {
    float* d;
    backend::malloc((void**)&d, 16);  // WANT
    scale<<<1, 32>>>(d, 4);
}

template <typename T> cudaError_t createMarker(cudaEvent_t* event, T* timed);
template <> cudaError_t createMarker(cudaEvent_t* event, float* timed) { return cudaEventCreate(event); }
template <> cudaError_t createMarker(cudaEvent_t* event, int* timed) { return cudaEventCreateWithFlags(event, 2); }
template <typename T> void losesAWrappedHandle(T* d) {
    cudaEvent_t kept, lost;
    CHECK(createMarker(&kept, d));
    CHECK(createMarker(&lost, d));  // WANT
    CHECK(cudaEventRecord(lost));
    CHECK(cudaEventDestroy(kept));
}

class Table {
    float* slots;
    void allocate(int n) { CHECK(cudaMalloc(&slots, n * sizeof(float))); }
    void release() { cudaFree(slots); }
    void clear() { release(); }
public:
    Table(int n) { allocate(n); }
    ~Table() { release(); }
    void grow(int n) { allocate(2 * n); }  // WANT
    void shrink(int n) { release(); allocate(n / 2); }
    void renew(int n) { clear(); allocate(n); }
    void ensure(int n) { if (!slots) allocate(n); }
};

bool runsOutOfMemory() {
    void* tooMuch;
    return cudaMalloc(&tooMuch, 1ull << 42) == cudaErrorMemoryAllocation;
}
bool hasAGigabyte() {
    void* probe;
    return cudaMalloc(&probe, 1ull << 30) == cudaSuccess;  // WANT
}

struct Operands { float* data; int n; };
void runWith(Operands arguments);
void lentInAStruct() {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT
    Operands arguments{d, 4};
    runWith(arguments);
}
Operands returnedInAStruct() {
    float* d;
    CHECK(cudaMalloc(&d, 16));
    Operands arguments{d, 4};
    return arguments;
}
void workOnAll(cudaStream_t* streams, int n);
void destroyAll(cudaStream_t* streams, int n);
void lendsATableOfStreams() {
    cudaStream_t lost[2], destroyed[2];
    for (int i = 0; i < 2; ++i) CHECK(cudaStreamCreate(&lost[i]));  // WANT
    for (int i = 0; i < 2; ++i) CHECK(cudaStreamCreate(&destroyed[i]));
    workOnAll(lost, 2);
    destroyAll(destroyed, 2);
}

struct Range { long first; };
template <typename N> void randomize(int seed, N count, float* data) { Range range; range.first = count; *lastJob() = Job{}; }
template <typename N> void randomize(int seed, float* data, N count, bool signs) { scale<<<1, 32>>>(data, count); }
template <typename N> void lentToOneOfTheOverloads(N count) {
    float* d;
    CHECK(cudaMalloc(&d, 16));  // WANT
    randomize(1, d, count, true);
}

template <typename T> T* takeAlloc(size_t elements);
template <typename T> void takeFree(T* pointer);
void skipsAPass(int passes, const int* found) {
    for (int i = 0; i < passes; ++i) {
        float* keys = takeAlloc<float>(16);  // WANT
        float* values = takeAlloc<float>(16);
        if (found[i] == 0) {
            takeFree(keys);
            takeFree(values);
            continue;
        }
        if (found[i] == 1) {
            takeFree(values);
            continue;
        }
        takeFree(keys);
        takeFree(values);
    }
}
void freesOnlyWhenEmpty(int found) {
    float* keys = takeAlloc<float>(16);  // WANT
    float* values = takeAlloc<float>(16);
    if (found == 0) {
        takeFree(keys);
        takeFree(values);
        return;
    }
    scale<<<1, 32>>>(keys, 16);
    takeFree(values);
}
void returnsInTheOtherArm(int found) {
    float* keys = takeAlloc<float>(16);  // WANT
    if (found > 0) {
        scale<<<1, 32>>>(keys, 16);
        takeFree(keys);
    } else {
        return;
    }
}
void leavesAnInnerLoop(int found) {
    float* keys = takeAlloc<float>(16);
    for (int i = 0;; ++i) {
        if (i == found) {
            takeFree(keys);
            break;
        }
    }
    scale<<<1, 32>>>(nullptr, 0);
}

class Doubler {
    using Element = float;
    Element* data_;
public:
    explicit Doubler(float* data) : data_(data) {}
    __device__ void operator()() const { data_[threadIdx.x] *= 2; }
};
struct Keeper {
    explicit Keeper(float* data);
    ~Keeper();
};
template <typename F> __global__ void runFunctor(F functor) {}
void lentToAFunctor() {
    float* lent = takeAlloc<float>(16);  // WANT
    float* kept = takeAlloc<float>(16);
    auto doubler = Doubler(lent);
    auto keeper = Keeper(kept);
    runFunctor<<<1, 32>>>(doubler);
}
Doubler returnedInAFunctor() {
    float* d = takeAlloc<float>(16);
    return Doubler(d);
}
template <typename F> void forEachIndex(int n, F body) {
    for (int i = 0; i < n; i++) body(i);
}
void capturedByName(int n) {
    float* d = takeAlloc<float>(n);  // WANT
    forEachIndex(n, [d, n](int i) { d[i] = n; });
}

class Product {
    mutable void* scratch_;
    void *grown_, *once_;
    float* forgotten_;
public:
    Product() { forgotten_ = takeAlloc<float>(16); }  // WANT
    void multiply(size_t bytes) const { CHECK(cudaMalloc(&scratch_, bytes)); }  // WANT strict
    void resize(size_t bytes) {
        CHECK(cudaFree(grown_));
        CHECK(cudaMalloc(&grown_, bytes));
    }
    void apply(size_t bytes) {
        if (!once_) CHECK(cudaMalloc(&once_, bytes));
    }
    ~Product() {
        cudaFree(scratch_);
        cudaFree(grown_);
        cudaFree(once_);
    }
};

struct HostBlocks {
    void* allocate(size_t bytes);
    void free(void* block);
};
struct OtherBlocks {
    void* allocate(size_t bytes);
    void deallocate(void* block);
};
HostBlocks& hostBlocks();
void namesTheReleaserOfItsClass() {
    float* d = (float*)hostBlocks().allocate(16);  // WANT
    scale<<<1, 32>>>(d, 4);
}
void copiesAHandle() {
    cudaStream_t streams[2];
    for (int i = 0; i < 2; ++i) CHECK(cudaStreamCreate(&streams[i]));  // WANT
    cudaStream_t first = streams[0];
    scale<<<1, 32, 0, first>>>(nullptr, 0);
}

struct LoadedRuntime { decltype(&::cudaEventCreateWithFlags) cudaEventCreateWithFlags; decltype(&::cudaEventDestroy) cudaEventDestroy; };
void throughATableOfFunctions(LoadedRuntime& runtime) {
    cudaEvent_t lost, destroyed;
    CHECK(runtime.cudaEventCreateWithFlags(&lost, 0));  // WANT
    CHECK(runtime.cudaEventCreateWithFlags(&destroyed, 0));
    CHECK(runtime.cudaEventDestroy(destroyed));
}

struct Reading { const float* data; explicit Reading(const float* from) : data(from) {} ~Reading() {} };
void lentToAClassWithAnEmptyDestructor() {
    auto d = takeAlloc<float>(16);  // WANT
    runFunctor<<<1, 32>>>(Reading(d));
}
std::vector<float*> tablesFromAPool(int n) {
    std::vector<float*> assigned(n), appended, freed, returned;
    for (int i = 0; i < n; ++i) {
        assigned[i] = takeAlloc<float>(16);  // WANT
        float* a = takeAlloc<float>(16);     // WANT
        float* b = takeAlloc<float>(16);
        float* c = takeAlloc<float>(16);
        appended.push_back(a);
        freed.push_back(b);
        returned.push_back(c);
        scale<<<1, 32>>>(assigned[i], 16);
    }
    for (float* each : freed) takeFree(each);
    return returned;
}
void releasedAfterTheLoop(int n) {
    float *lost = nullptr, *renewed = nullptr;
    cudaEvent_t done;
    for (int i = 0; i < n; ++i) {
        lost = takeAlloc<float>(16);  // WANT
        takeFree(renewed);
        renewed = takeAlloc<float>(16);
        CHECK(cudaEventCreate(&done));  // WANT
        CHECK(cudaEventRecord(done));
    }
    takeFree(lost);
    takeFree(renewed);
    CHECK(cudaEventDestroy(done));
}
void skipsAnEvent(int n, const bool* idle) {
    for (int i = 0; i < n; ++i) {
        cudaEvent_t done;
        CHECK(cudaEventCreate(&done));  // WANT
        if (idle[i]) continue;
        CHECK(cudaEventDestroy(done));
    }
}
void freedInOneBranch(int blocks, bool wanted) {
    int size = wanted ? 16 : 0;
    float* partial = takeAlloc<float>(16);  // WANT
    float* optional = takeAlloc<float>(size);
    float* tested = takeAlloc<float>(16);
    scale<<<blocks, 32>>>(partial, 16);
    scale<<<blocks, 32>>>(optional, size);
    scale<<<blocks, 32>>>(tested, 16);
    if (blocks > 1) takeFree(partial);
    if (wanted) takeFree(optional);
    if (tested) takeFree(tested);
}

struct Placed { int count; };
Placed* makesInPlace() {
    void* room;
    CHECK(cudaMallocManaged(&room, sizeof(Placed)));
    return new (room) Placed();
}
template <class T> void keepAlive(T&& value) { asm volatile("" : "+m"(value) : : "memory"); }
void timesAnAllocation(size_t bytes) {
    char* block;
    CHECK(cudaMalloc(&block, bytes));
    keepAlive(block);
    if (auto status = cudaFree(block); status != cudaSuccess) exit(1);
}

// Handles from wrappers, in the last argument, and in the elements of a loop.
#include <cuda.h>
#include <cusparse.h>
inline cusparseMatDescr_t plainMatrix(int rank) {
    cusparseMatDescr_t made;
    std::vector<int> shape;
    shape.push_back(rank);
    cusparseCreateMatDescr(&made);
    return made;
}
inline cusparseMatDescr_t sharedMatrix() {
    static std::vector<cusparseMatDescr_t> all;
    cusparseMatDescr_t made;
    cusparseCreateMatDescr(&made);
    all.push_back(made);
    return made;
}
inline void destroy(cusparseMatDescr_t matrix) { cusparseDestroyMatDescr(matrix); }
void addRows(float* rows, int n, cudaStream_t stream);
void sameNameInTwoBranches(bool transposed) {
    if (transposed) {
        auto matrix = plainMatrix(2);
        destroy(matrix);
    } else {
        auto matrix = plainMatrix(2);  // WANT
        cusparseSetMatType(matrix, CUSPARSE_MATRIX_TYPE_GENERAL);
    }
    auto listed = sharedMatrix();
    cusparseSetMatType(listed, CUSPARSE_MATRIX_TYPE_GENERAL);
}
void links(CUjit_option* options, void** values) {
    CUlinkState forgotten, ended;
    cuLinkCreate(0, options, values, &forgotten);  // WANT
    cuLinkCreate(0, options, values, &ended);
    cuLinkDestroy(ended);
}
void streamForEachRow(float* rows, int n) {
    std::vector<cudaStream_t> forgotten(n), ended(n);
    for (auto& stream : forgotten) CHECK(cudaStreamCreate(&stream));  // WANT
    for (auto& stream : ended) CHECK(cudaStreamCreate(&stream));
    for (int i = 0; i < n; ++i) addRows(rows, n, forgotten[i]);
    for (auto& stream : ended) CHECK(cudaStreamDestroy(stream));
}
void madeAndEndedUnderAConditional(float* rows) {
#ifndef SERIAL
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
#endif
    scale<<<1, 32>>>(rows, 32);
#ifndef SERIAL
    CHECK(cudaStreamDestroy(stream));
#endif
}

// Memory that a local descriptor, a local table or a method that only works on it is given.
struct Solver {
    float* kept;
    void relax(float* values, int n) { float* last = values + n - 1; scale<<<1, 1>>>(last, 1); takeFree(kept); }
    void attachTo(float* values) { kept = values; }
};
void lentToObjects(Solver& solver, cusparseDnVecDescr_t* result) {
    float *described = takeAlloc<float>(16), *relaxed = takeAlloc<float>(16);  // WANT
    float* attached = takeAlloc<float>(16);
    float* outlives = takeAlloc<float>(16);
    cusparseDnVecDescr_t vector;
    cusparseCreateDnVec(&vector, 16, described, CUDA_R_32F);
    cusparseDestroyDnVec(vector);
    cusparseCreateDnVec(result, 16, outlives, CUDA_R_32F);
    solver.relax(relaxed, 16);
    takeFree(relaxed);
    solver.attachTo(attached);
}
void lentToAMethod(Solver& solver, float** results) {
    float* levels[2];
    float* relaxed = takeAlloc<float>(16);  // WANT
    float* listed = takeAlloc<float>(16);   // WANT
    float* given = takeAlloc<float>(16);
    solver.relax(relaxed, 16);
    levels[0] = listed;
    results[0] = given;
    scale<<<1, 16>>>(levels[0], 16);
}

// A member whose namesake another class releases, and members that grow.
class Stopwatch {
    cudaEvent_t begun_, ended_;
public:
    Stopwatch() {
        CHECK(cudaEventCreate(&begun_));  // WANT
        CHECK(cudaEventCreate(&ended_));
    }
    ~Stopwatch() { cudaEventDestroy(ended_); }
};
class LapTimer {
    cudaEvent_t begun_;
public:
    LapTimer() { CHECK(cudaEventCreate(&begun_)); }
    ~LapTimer() { cudaEventDestroy(begun_); }
};
class Growing {
    float *spill_ = nullptr, *renewed_ = nullptr;
    size_t spillRoom_ = 0, renewedRoom_ = 0;
public:
    void reserveSpill(size_t bytes) {
        if (bytes > spillRoom_) {
            CHECK(cudaMalloc(&spill_, bytes));  // WANT
            spillRoom_ = bytes;
        }
    }
    void reserveRenewed(size_t bytes) {
        if (bytes > renewedRoom_) {
            CHECK(cudaFree(renewed_));
            CHECK(cudaMalloc(&renewed_, bytes));
            renewedRoom_ = bytes;
        }
    }
    ~Growing() { cudaFree(spill_); cudaFree(renewed_); }
};
Placed* constructAt(void* place);
Placed& returnedByReference() {
    void* place;
    CHECK(cudaMallocManaged(&place, sizeof(Placed)));
    return *constructAt(place);
}

// Results of helpers, owners that are overwritten, and failures that forget what others remember.
inline float* uploaded(const float* from, int n) {
    float* copy = takeAlloc<float>(n);
    CHECK(cudaMemcpy(copy, from, n * sizeof(float), cudaMemcpyHostToDevice));
    return copy;
}
inline float* uploadedOnce(const float* from, int n) {
    float* copy = takeAlloc<float>(n);
    remembered = copy;
    return copy;
}
float meanOf(const float* values, int n);
float dropsAResult(const float* from, int n, cudaStream_t stream) {
    float* rows = uploaded(from, n);  // WANT
    float* cached = uploadedOnce(from, n);
    addRows(rows, n, stream);
    addRows(cached, n, stream);
    return meanOf(rows, n);
}
void takesAnothersMemory(int n, bool shrinks) {
    float* all = takeAlloc<float>(n);  // WANT
    float* few = takeAlloc<float>(1);
    scale<<<1, 32>>>(all, n);
    if (shrinks) {
        all = few;
    }
    takeFree(all);
}
enum Outcome { SOLVER_SUCCESS, SOLVER_DIVERGED };
bool isSolved(int step);
Outcome leavesInThreeWays(int step) {
    float* forgotten = takeAlloc<float>(16);  // WANT
    if (isSolved(step)) return SOLVER_SUCCESS;
    takeFree(forgotten);
    float* uneven = takeAlloc<float>(16);  // WANT
    if (step > 8) {
        takeFree(uneven);
        return SOLVER_DIVERGED;
    }
    if (step < 0) return SOLVER_DIVERGED;
    takeFree(uneven);
    float* excused = takeAlloc<float>(16);
    if (step == 4) return SOLVER_DIVERGED;
    takeFree(excused);
    return SOLVER_SUCCESS;
}
void filledTwice(int n) {
    float* scratch = takeAlloc<float>(n);
    takeFree(scratch);
    scratch = takeAlloc<float>(2 * n);  // WANT
    scale<<<1, 32>>>(scratch, n);
    float* guarded = nullptr;
    auto release = [&] { takeFree(guarded); };
    guarded = takeAlloc<float>(n);
    release();
}
template <typename T> struct PoolDeleter { int pool; void operator()(T* memory) const; };
void givenToADeleter() {
    float* scratch = takeAlloc<float>(16);
    PoolDeleter<float>{0}(scratch);
}

// A local copy of a member that has the member's name.
struct Workbench {
    float *shavings, *offcuts, *planks;
    explicit Workbench(int n) {
        CHECK(cudaMalloc(&shavings, n * sizeof(float)));  // WANT
        CHECK(cudaMalloc(&offcuts, n * sizeof(float)));
        CHECK(cudaMalloc(&planks, n * sizeof(float)));
    }
    ~Workbench() { cudaFree(planks); }
};
void plane(Workbench* bench, int n) {
    float* shavings = bench->shavings;
    scale<<<1, 32>>>(shavings, n);
}
void sweepUp(Workbench* bench) {
    float* offcuts = bench->offcuts;
    CHECK(cudaFree(offcuts));
}

namespace boxed {
template <typename T> struct device_buffer { explicit device_buffer(int); T* data(); };
void adopt(device_buffer<int>*);
struct Boxes {
    device_buffer<int> *deleted, *neverDeleted, *adopted;
    void setUp(int n) {
        deleted = new device_buffer<int>(n);
        neverDeleted = new device_buffer<int>(n);  // WANT
        adopted = new device_buffer<int>(n);
        adopt(adopted);
    }
    void tearDown() { delete deleted; }
};
}

class MovedBlock {
    float* block = nullptr;
public:
    ~MovedBlock() { cudaFree(block); }
    MovedBlock(MovedBlock&& other) { block = std::exchange(other.block, nullptr); }
    MovedBlock& operator=(MovedBlock&& other) {
        block = std::exchange(other.block, nullptr);  // WANT
        return *this;
    }
};
class FreedOnMove {
    float* region = nullptr;
    void drop() { cudaFree(region); }
public:
    ~FreedOnMove() { cudaFree(region); }
    FreedOnMove& operator=(FreedOnMove&& other) {
        drop();
        region = std::exchange(other.region, nullptr);
        return *this;
    }
};

struct Job;
Job* submitJob(float* scratch);
void leavesBetweenLoanAndFree(bool isDone) {
    float* scratch;
    CHECK(cudaMalloc(&scratch, 128));  // WANT
    Job* job = submitJob(scratch);
    if (isDone) return;
    CHECK(cudaFree(scratch));
}
void freesOnlyWhatIsNotSubmitted(bool isUrgent) {
    float* scratch;
    CHECK(cudaMalloc(&scratch, 128));
    if (isUrgent) {
        Job* job = submitJob(scratch);
        return;
    }
    CHECK(cudaFree(scratch));
}

void filledOutOfSight(int n) {
    float *kept, *dropped;
    bench::allocate(kept, n);
    bench::allocate(dropped, n);  // WANT
    scale<<<1, 32>>>(dropped, n);
    CHECK(cudaFree(kept));
}
struct BlurFixture {
    void SetUp() {
        bench::allocate(blurInput, 4);
        bench::allocate(blurOutput, 4);  // WANT
    }
    void TearDown() { CHECK(cudaFree(blurInput)); }
    float *blurInput, *blurOutput;
};
struct PooledFixture {
    void SetUp() {
        bench::pool_allocate(pooledInput, 4);
        CHECK(cudaMalloc(&pooledOutput, 16));
    }
    void TearDown() {
        CHECK(cudaFree(pooledOutput));
        bench::pool_deallocate_all();
    }
    float *pooledInput, *pooledOutput;
};
bool convergesOn(float* data);
struct SolverFixture {
    void SetUp() { CHECK(cudaMalloc(&solverInput, 16)); }  // WANT
    void TearDown() { auto outcome = convergesOn(solverInput); (void)outcome; }
    float* solverInput;
};

struct Grower {
    void reserve(int n) {
        if (grownRoom) CHECK(cudaFree(grownRoom));
        CHECK(cudaMalloc(&grownRoom, n));  // WANT strict
    }
    float* grownRoom = nullptr;
};
struct TidyGrower {
    void reserve(int n) {
        if (tidyRoom) CHECK(cudaFree(tidyRoom));
        CHECK(cudaMalloc(&tidyRoom, n));
    }
    ~TidyGrower() { cudaFree(tidyRoom); }
    float* tidyRoom = nullptr;
};

bool fitsIn(float** room, int n) {
    scale<<<1, 32>>>(*room, n);
    return n > 64;
}
void freedOnlyToTryAgain(int n) {
    float* room = nullptr;
    for (bool fits = false; !fits; n *= 2) {
        CHECK(cudaMalloc(&room, n));  // WANT
        fits = fitsIn(&room, n);
        if (!fits) CHECK(cudaFree(room));
    }
    CHECK(cudaMemset(room, 0, 4));
}
float* keptRoom;
void remember(float** room) { keptRoom = *room; }
void keptByAddress() {
    float* room;
    CHECK(cudaMalloc(&room, 16));
    remember(&room);
}

void clonedAsAChild(cudaGraph_t parent) {
    cudaGraph_t child;
    cudaGraphNode_t node;
    CHECK(cudaGraphCreate(&child, 0));  // WANT
    CHECK(cudaGraphAddEmptyNode(&node, child, nullptr, 0));
    CHECK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
}
void capturedAndDropped(cudaStream_t s, cudaGraphExec_t* runnable) {
    cudaGraph_t captured;
    CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
    CHECK(cudaStreamEndCapture(s, &captured));  // WANT
    CHECK(cudaGraphInstantiate(runnable, captured, 0));
}
void capturedIntoAnother(cudaStream_t s, cudaGraph_t owned) {
    cudaGraph_t same;
    CHECK(cudaStreamBeginCaptureToGraph(s, owned, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    CHECK(cudaStreamEndCapture(s, &same));
}

size_t containerFromNew(int n) {
    auto* deleted = new thrust::device_vector<float>(n);
    auto* dropped = new thrust::device_vector<float>(n);  // WANT
    delete deleted;
    return dropped->size();
}

void fromUnseenMacro(int n) {
    float *lost, *returned;
    POOL_ALLOC(&lost, n * sizeof(float));  // WANT
    scale<<<1, 32>>>(lost, n);
    POOL_ALLOC(&returned, n * sizeof(float));
    scale<<<1, 32>>>(returned, n);
    CHECK(cudaFree(returned));
}

struct ReadingsView { float* readings; };
struct OwnedReadings : ReadingsView {
    ~OwnedReadings() { cudaFree(readings); }
    void reset(int n) { CHECK(cudaMalloc(&readings, n * sizeof(float))); }  // WANT strict
};

struct Arena {
    char* bytesAtHand = nullptr;
    size_t room = 0;
    ~Arena() { cudaFree(bytesAtHand); }
    void reserve(size_t bytes) {
        if (bytes <= room) return;
        CHECK(cudaMalloc(&bytesAtHand, bytes));  // WANT
        room = bytes;
    }
};

__global__ void usesTheHeap(float* out, float** kept, int n) {
    float* lost = new float[n];  // WANT
    float* deleted = new float[n];
    float* freed = (float*)malloc(n * sizeof(float));
    float* handedOn = new float[n];
    lost[0] = deleted[0] = freed[0] = *out;
    *kept = handedOn;
    delete[] deleted;
    free(freed);
}

void halfASwap(int n) {
    float *now, *next;
    CHECK(cudaMalloc(&now, n * sizeof(float)));  // WANT
    CHECK(cudaMalloc(&next, n * sizeof(float)));
    CHECK(cudaMemset(now, 0, n * sizeof(float)));
    for (int step = 0; step < 8; step++) {
        scale<<<1, 32>>>(next, n);
        now = next;
    }
    CHECK(cudaFree(now));
}

float returnsAZeroEarly(float weight) {
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));  // WANT
    if (weight < 1) return 0.f;
    CHECK(cudaStreamDestroy(stream));
    return weight;
}

struct Bump { void* allocate(size_t bytes); void deallocate(void*); void reset(); };
void resetsItsArena(Bump& arena, int n) {
    float* scratch = (float*)arena.allocate(n * sizeof(float));
    scale<<<1, 32>>>(scratch, n);
    arena.reset();
}
struct Exchanged {
    float* exchangedCells;
    Exchanged& operator=(Exchanged&& other) {
        exchangedCells = std::exchange(other.exchangedCells, exchangedCells);
        return *this;
    }
    ~Exchanged() { cudaFree(exchangedCells); }
};
