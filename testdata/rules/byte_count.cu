#include "common.cuh"

struct Particle { float x, y, z; };
void sizeOfPointer(float* h, int n) {
    float* d;
    CHECK(cudaMalloc(&d, n * sizeof(float)));
    CHECK(cudaMemcpy(d, h, sizeof(h), cudaMemcpyHostToDevice));  // WANT
    CHECK(cudaMemset(d, 0, n));  // WANT
}
void wrongType(int n) {
    double* d;
    Particle* particles;
    CHECK(cudaMalloc(&d, n * sizeof(float)));  // WANT
    CHECK(cudaMalloc(&particles, n * sizeof(Particle*)));  // WANT
}
void countEverywhere(float* h, int n) {
    float* d;
    CHECK(cudaMalloc(&d, n));  // WANT
    scale<<<CEIL_DIV(n, 256), 256>>>(d, n);
}
void fromVector(float* d, const std::vector<float>& v) {
    CHECK(cudaMemcpy(d, v.data(), v.size(), cudaMemcpyHostToDevice));  // WANT
}
void sizeOfVector(float* d, const std::vector<float>& v) {
    CHECK(cudaMemcpy(d, v.data(), sizeof(v), cudaMemcpyHostToDevice));  // WANT
}
void tooLarge(int n) {
    int host[16], *d;
    CHECK(cudaMalloc(&d, 32 * sizeof(int)));
    CHECK(cudaMemcpy(host, d, 32 * sizeof(int), cudaMemcpyDeviceToHost));  // WANT error
    CHECK(cudaMemset(d + 30, 0, 4 * sizeof(int)));  // WANT error
    size_t bytes = n * sizeof(int);
    CHECK(cudaMalloc(&d, bytes));
    CHECK(cudaMemset(d, 0, bytes * sizeof(int)));  // WANT error
}
void right(int n, size_t bytes, void* raw, float* h) {
    float *d, **table, host[8];
    float2* pairs;
    char* text;
    unsigned* bits;
    CHECK(cudaMalloc(&d, bytes));
    CHECK(cudaMalloc(&table, n * sizeof(float*)));
    CHECK(cudaMalloc(&pairs, 2 * n * sizeof(float)));
    CHECK(cudaMalloc(&text, n));
    CHECK(cudaMalloc(&bits, n * sizeof(int)));
    CHECK(cudaMemcpy(d, host, sizeof(host), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(table, &d, sizeof(d), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(raw, h, n, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d, h, n * sizeof *d, cudaMemcpyHostToDevice));
    CHECK(cudaMalloc(&d, 0));
}

__constant__ float weights[16];
__device__ float* slot;
void symbols(float* d) {
    float host[32];
    CHECK(cudaMemcpyToSymbol(weights, host, sizeof(host)));  // WANT error
    CHECK(cudaMemcpyToSymbol(slot, &d, sizeof(float*)));
}
template <class T> class Buffer {
    T* data_;
    size_t count_;
public:
    explicit Buffer(size_t count) : count_(count) { CHECK(cudaMalloc(&data_, count * sizeof(T))); }
    void upload(const T* host) { CHECK(cudaMemcpy(data_, host, count_, cudaMemcpyHostToDevice)); }  // WANT
};
static void clear(float* d, int n) { CHECK(cudaMemset(d, 0, n)); }
void throughHelper(int n) {
    float* d;
    CHECK(cudaMalloc(&d, n * sizeof(float)));
    clear(d, n);  // WANT
}

template <typename T> struct device_uvector {
    device_uvector(size_t, cudaStream_t);
    T* data();
    size_t size();
};
template <typename Value, typename Index> void wrongParameter(device_uvector<Value>& values, Index* indexes, size_t n, cudaStream_t s) {
    CHECK(cudaMemsetAsync(values.data(), 0, n * sizeof(Value), s));
    CHECK(cudaMemsetAsync(indexes, 0, n * sizeof(Value), s));        // WANT
    CHECK(cudaMemsetAsync(values.data(), 0, n * sizeof(float), s));  // WANT
}
void ownSize(device_uvector<double>& values, device_uvector<char>& text) {
    CHECK(cudaMemset(values.data(), 0, values.size()));  // WANT
    CHECK(cudaMemset(text.data(), 0, text.size()));
}
void namedAsACount(int* counts, int numRows, size_t numBytes, size_t size) {
    CHECK(cudaMemset(counts, 0, numRows));  // WANT
    CHECK(cudaMemset(counts, 0, numBytes));
    CHECK(cudaMemset(counts, 0, size));
}
void withoutParentheses(int** offsets, float** padded, int rows, int halo, size_t header) {
    CHECK(cudaMalloc(offsets, rows + 1 * sizeof(int)));                      // WANT
    CHECK(cudaMalloc(padded, sizeof(float) * rows * rows + 2 * rows * halo));  // WANT
    CHECK(cudaMalloc(padded, sizeof(float) * rows + header));
}
__global__ void lengths(const float4* points, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = points[i].x;
}
void oneComponent(float4** points, float* out, int count) {
    CHECK(cudaMalloc(points, count * sizeof(float)));  // WANT
    lengths<<<(count + 31) / 32, 32>>>(*points, out, count);
}

#include <array>
template <class Small> void intoBytes(int rows, bool wanted) {
    Small* values;
    CHECK(cudaMalloc(&values, rows * sizeof(Small)));
    std::vector<uint8_t> bytes(wanted ? rows : 0);
    std::vector<Small> same(wanted ? rows : 0);
    CHECK(cudaMemcpy(bytes.data(), values, rows, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(same.data(), values, rows, cudaMemcpyDeviceToHost));  // WANT
}
template <class T, class Raw> void asRawStorage(T* object) {
    std::array<Raw, sizeof(T)> storage;
    CHECK(cudaMemcpy(object, storage.data(), storage.size(), cudaMemcpyHostToDevice));
}
float* sizedLikeMalloc(size_t n) {
    float* p = nullptr;
    CHECK(cudaMalloc(&p, n));
    return p;
}

void productOfCounts(double* to, const double* from, int num_batches, int order, int rowPitch) {
    CHECK(cudaMemcpy(to, from, num_batches * order, cudaMemcpyDeviceToDevice));  // WANT
    CHECK(cudaMemcpy(to, from, num_batches * rowPitch, cudaMemcpyDeviceToDevice));
}

template <typename T> void clearElements(T* array, size_t n);
template <typename T> void uploadElements(T* to, const T* from, size_t len) { CHECK(cudaMemcpy(to, from, len * sizeof(T), cudaMemcpyHostToDevice)); }
template <typename T> void clearBytes(T* array, size_t bytes);
void bytesForElements(float* d, const float* h, char* raw, int n, cudaStream_t s) {
    clearElements(d, n * sizeof(float));         // WANT
    uploadElements(d, h, sizeof(float) * n);     // WANT
    device_uvector<float> v(n * sizeof(float), s);  // WANT
    size_t bytes = n * sizeof(float);
    device_uvector<float> w(bytes, s);  // WANT
    device_uvector<char> storage(n * sizeof(float), s);
    clearElements(raw, n * sizeof(float));
    clearBytes(d, n * sizeof(float));
}

struct Workspace { void* allocate(size_t bytes); };
template <typename Index, typename Value> void fromAWorkspace(Workspace* workspace, int num_rows, size_t row_bytes) {
    Value* values = static_cast<Value*>(workspace->allocate(num_rows * sizeof(Index)));  // WANT
    Index* rows = static_cast<Index*>(workspace->allocate(num_rows));                    // WANT
    Index* fitting = static_cast<Index*>(workspace->allocate(num_rows * sizeof(Index)));
    Index* counted = static_cast<Index*>(workspace->allocate(num_rows * row_bytes));
}

struct Tensor { template <typename T> T* data_ptr(); size_t numel(); };
void ofContainers(Tensor& t, int len, cudaStream_t s) {
    device_uvector<int> flags(len, s);
    CHECK(cudaMemsetAsync(flags.data(), 0, len, s));                         // WANT
    CHECK(cudaMemsetAsync(t.data_ptr<float>(), 0, t.numel(), s));            // WANT
    CHECK(cudaMemsetAsync(t.data_ptr<int64_t>(), 0, len * sizeof(int), s));  // WANT
    CHECK(cudaMemsetAsync(t.data_ptr<uint8_t>(), 0, t.numel(), s));
}

void clearsDimensions(float* gradient, int b, int c, int batch_size, int hidden_size) {
    CHECK(cudaMemset(gradient, 0, b * c));  // WANT
    CHECK(cudaMemset(gradient, 0, batch_size * hidden_size));  // WANT
}
void clearsByTheSizeOfAnItem(float* gradient, int batch_size, int item_size, int row_bytes) {
    CHECK(cudaMemset(gradient, 0, batch_size * item_size));
    CHECK(cudaMemset(gradient, 0, batch_size * row_bytes));
}
void sizedByAnotherVector(float* d, const std::vector<int>& keys, const std::vector<char>& packed) {
    CHECK(cudaMemset(d, 0, keys.size()));  // WANT
    CHECK(cudaMemset(d, 0, packed.size()));
}
void sizedAsItWasResized(float* d, int words) {
    std::vector<float> h;
    h.resize(words);
    CHECK(cudaMemcpy(static_cast<void*>(h.data()), d, words, cudaMemcpyDeviceToHost));  // WANT
}
template <typename T> struct Activations {
    T* values;
    void clear(int request_batch_size, int seq_len) { CHECK(cudaMemset(values, 0, request_batch_size * seq_len)); }  // WANT
};

using row_type = int;
template <typename T> device_uvector<T> make_device_vector(size_t n);
void throughADeducedPointer(int n, cudaStream_t s) {
    device_uvector<std::ptrdiff_t> offsets(n, s);
    auto raw = offsets.data();
    CHECK(cudaMemsetAsync(raw, 0, n * sizeof(row_type), s));  // WANT
    CHECK(cudaMemsetAsync(raw, 0, n * sizeof(std::ptrdiff_t), s));
    auto rows = make_device_vector<row_type>(n);
    auto flags = make_device_vector<char>(n);
    CHECK(cudaMemsetAsync(rows.data(), 0, rows.size(), s));  // WANT
    CHECK(cudaMemsetAsync(flags.data(), 0, flags.size(), s));
}
struct Statistics {
    device_uvector<double> means;
    device_uvector<char> seen;
    void clear() {
        CHECK(cudaMemset(means.data(), 0, means.size()));  // WANT
        CHECK(cudaMemset(seen.data(), 0, seen.size()));
    }
};

// Sizes that the function also writes as numbers of elements.
template <typename T> struct Plane { T* ptr; };
template <typename T> T* poolAlloc(size_t elements);
void countedElsewhere(Plane<float> plane, float* staged, int span, int extent, int filled) {
    float* taps = poolAlloc<float>(span);
    CHECK(cudaMemset(taps, 0, span));  // WANT
    for (int i = 0; i < extent; ++i) staged[i] = 1;
    CHECK(cudaMemcpy(plane.ptr, staged, extent, cudaMemcpyHostToDevice));  // WANT
    staged[0] = filled * sizeof(char);
    CHECK(cudaMemset(plane.ptr, 0, filled));
}
template <typename Value> void besideASizeof(Workspace* workspace, int m, int k, size_t row_pitch) {
    Value* left = static_cast<Value*>(workspace->allocate(m * m * sizeof(Value)));
    Value* right = static_cast<Value*>(workspace->allocate(k * (m + 2)));  // WANT
    Value* padded = static_cast<Value*>(workspace->allocate(k * row_pitch));
}
template <typename Real> void clearsReals(Real* values, int n) { CHECK(cudaMemset(values, 0, n * sizeof(float))); }  // WANT
template <typename Real> void passesOnItsType(Real* values) { clearsReals(values, 4); }
void productsOfPlainNumbers(double* grid, int across, int down, int stride) {
    CHECK(cudaMemset(grid, 0, across * down));  // WANT
    CHECK(cudaMemset(grid, 0, across * down * 8));
    CHECK(cudaMemset(grid, 0, stride * down));
}
void sizesThatSplitANumber(long long* totals, int* flag) {
    cudaMemset(totals, 0, 3);  // WANT
    cudaMemset(totals, 0, 16);
    cudaMemset(flag, 1, 1);
}
void flagsAsWords(bool* flags, const bool* onDevice, char* raw, int n) {
    cudaMemcpy(flags, onDevice, n * sizeof(int), cudaMemcpyDeviceToHost);  // WANT
    cudaMemcpy(raw, onDevice, n * sizeof(bool), cudaMemcpyDeviceToHost);
}
void longLongs(const long long* values, long long* onDevice, int n) {
    cudaMemcpy(onDevice, values, n * sizeof(int), cudaMemcpyHostToDevice);  // WANT
}

template <typename Score> struct Ranking {
    using Places = std::vector<int64_t>;
    std::vector<Score> scores;
    std::vector<int> votes;
    Places places;
    void fetch(const Score* scored, const int* voted, const int64_t* placed) {
        cudaMemcpy(scores.data(), scored, scores.size() * sizeof(Score), cudaMemcpyDeviceToHost);
        cudaMemcpy(votes.data(), voted, votes.size() * sizeof(Score), cudaMemcpyDeviceToHost);  // WANT hint
        cudaMemcpy(places.data(), placed, places.size() * sizeof(Score), cudaMemcpyDeviceToHost);  // WANT
    }
};
template struct Ranking<float>;

__device__ float* currentTable;
void indirections(int* result, int* counter, float* table) {
    cudaMemcpy(&result, counter, sizeof(int), cudaMemcpyDeviceToHost);  // WANT
    cudaMemcpy(&result, counter, sizeof(int*), cudaMemcpyDeviceToHost);
    cudaMemcpyToSymbol(currentTable, table, sizeof(table));  // WANT
    cudaMemcpyToSymbol(currentTable, &table, sizeof(table));
}
void offsets(float* to, const float* from, size_t n, int chunk) {
    size_t bytes = n * sizeof(float), start = chunk * bytes;
    cudaMemcpy(to + start, from, bytes, cudaMemcpyHostToDevice);  // WANT
    cudaMemcpy((char*)to + start, from + chunk * n, bytes, cudaMemcpyHostToDevice);
}
void rows(float* image, size_t pitch, const float* from, int width, int height) {
    cudaMemcpy2D(image, pitch, from, width * sizeof(float), width, height, cudaMemcpyHostToDevice);  // WANT
    cudaMemcpy2D(image, pitch, from, width * sizeof(float), width * 4, height, cudaMemcpyHostToDevice);
}
void oneChannelAndBitPlanes(float* to, const float* pixels, unsigned* words, const unsigned* planes, int n) {
    cudaMemcpy2D(to, 4, pixels, 4 * sizeof(float), 4, n, cudaMemcpyDeviceToDevice);
    cudaMemcpy(words, planes + n * 8 * sizeof(unsigned), sizeof(unsigned), cudaMemcpyDeviceToHost);
}
void bytesThatLookLikeCounts(float* image, float** values, int nStep, int nHeight, int n) {
    cudaMemset(image, 0, nStep * nHeight);
    cudaMalloc(values, n * sizeof(float) + n);
    cudaMalloc(values, n * sizeof(float) + (n + 7) / 8);
}
void bytesOfOneItem(float* to, const float* from, size_t n, size_t elem, size_t scratch_per_row) {
    cudaMemcpy(to, from, n * elem, cudaMemcpyDeviceToDevice);
    cudaMemset(to, 0, n * scratch_per_row);
}

void copiesBetweenWidths(double* reals, float* singles, long long* total, unsigned* words, int n) {
    std::vector<float> host(n);
    std::vector<unsigned long long> pairs(n);
    int count;
    cudaMemcpy(host.data(), reals, n * sizeof(float), cudaMemcpyDeviceToHost); // WANT
    cudaMemcpy(&count, total, sizeof(int), cudaMemcpyDeviceToHost);            // WANT
    cudaMemcpy(reals, singles, n * sizeof(float), cudaMemcpyDeviceToDevice);
    cudaMemcpy(host.data(), singles, n * sizeof(float), cudaMemcpyDeviceToHost);
    cudaMemcpy(host.data(), reinterpret_cast<float*>(reals), n * sizeof(float), cudaMemcpyDeviceToHost);
    cudaMemcpy(pairs.data(), words, 2 * n * sizeof(unsigned), cudaMemcpyDeviceToHost);
}
