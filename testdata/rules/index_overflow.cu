#include "common.cuh"

__global__ void wideIndex(char* a, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    if (i < n) a[i] = 0;
}
__global__ void castTooLate(char* a, int cols) {
    int row = blockIdx.x;
    a[(size_t)(row * cols) + threadIdx.x] = 0;  // WANT
}
__global__ void narrowIndex(char* a, int64_t n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT hint
    if (i < n) a[i] = 0;
}
__global__ void knownToWrap(char* a, int rows, int cols) {
    int row = blockIdx.x;
    a[row * cols + threadIdx.x] = 0;  // WANT
}
__global__ void allInt(char* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 0;
}
__global__ void castFirst(char* a, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 0;
}
__global__ void smallLaunch(char* a, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 0;
}
__global__ void alongY(char* a, size_t rows) {
    size_t y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y < rows) a[y] = 0;
}
void launches(char* a) {
    smallLaunch<<<CEIL_DIV(1000, 256), 256>>>(a, 1000);
    knownToWrap<<<100000, 256>>>(a, 100000, 50000);
}
__global__ void cutShort(char* a, size_t cols) {
    int at = blockIdx.x * cols + threadIdx.x;  // WANT hint
    a[at] = 0;
}
__global__ void startsALoop(char* a, size_t n) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (size_t)gridDim.x * blockDim.x) a[i] = 0;  // WANT strict
}
__global__ void loopsInAnInt(char* a, size_t n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;  // WANT strict
    for (size_t i = first; i < n; i += gridDim.x * blockDim.x) a[i] = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[i] = 1;  // WANT hint
}
__global__ void oneDimension(char* a, int64_t width, int64_t row) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;  // WANT strict
    if (x < width) a[row * width + x] = 0;
}
__global__ void bySizeof(char* a) {
    int at = (blockIdx.x * blockDim.x + threadIdx.x) * sizeof(float);  // WANT strict
    a[at] = 0;
}

__global__ void looksBack(char* a, size_t n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT hint
    if (i < n && i - 1 >= 0) a[i] = a[i - 1];
}
__global__ void typeMatters(char* a, long long n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT hint
    if (i < n) a[i] = min(i, 100);
}
__global__ void spelledInFull(char* a, long long n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT hint
    if (i < n) a[i] = 0;
}

__global__ void remainders(char* a, uint32_t plane, uint32_t width) {
    uint64_t i = uint64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    uint64_t image = i / plane, row = (i - image * plane) / width;
    uint32_t inPlane = i - image * plane;
    uint32_t column = i - image * plane - row * width;
    uint32_t inBytes = (i - i / 64 * 64) * 4 + 1;
    uint32_t notBack = i - image * width;  // WANT strict
    a[i] = inPlane + column + inBytes + notBack;
}

template <class Kernel, class Count, class... Args> void forEach(Kernel kernel, Count count, Args... args) {
    kernel<<<(count + 127) / 128, 128>>>(count, args...);
}
template <class Kernel, class... Args> void forEachInt(Kernel kernel, int count, Args... args) {
    kernel<<<(count + 127) / 128, 128>>>(count, args...);
}
__global__ void overAnInt(size_t n, char* a) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 0;
}
__global__ void overADeducedInt(size_t n, char* a) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 0;
}
__global__ void overAWideCount(size_t n, char* a) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    if (i < n) a[i] = 0;
}
void handsKernelsOn(char* a, int few, size_t many) {
    forEachInt(overAnInt, many, a);
    forEach(overADeducedInt, few, a);
    forEach(overAWideCount, many, a);
}

__global__ void startsFromAVariable(char* a, size_t n) {
    const int first = blockIdx.x * blockDim.x + threadIdx.x;  // WANT strict
    for (int j = first; j < n; j += gridDim.x * blockDim.x) a[j] = min(first, 1) - a[j];  // WANT hint
}

__global__ void givenAnInt(char* a, size_t n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[i] = 0;  // WANT strict
}
void givesAnInt(char* a, int blocks, int n) { givenAnInt<<<blocks, 256>>>(a, n); }

__global__ void onePerHead(float* scales, size_t numHeads) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT strict
    if (i < numHeads) scales[i] = 0;
}
__global__ void headsAndElements(float* scales, float* a, size_t num_heads, size_t tensor_size) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    if (i < num_heads) scales[i] = 0;
    if (i < tensor_size) a[i] = 0;
}

__global__ void addedToAWideStart(char* a, size_t start, int width) {
    size_t at = start + blockIdx.x * width;  // WANT
    a[at] = 0;
}
__global__ void withinAWidePlane(char* a, size_t plane, int width) {
    size_t at = blockIdx.y * plane + blockIdx.x * width;
    a[at] = 0;
}
__global__ void rowFromATable(char* a, const int* rows, int width) {
    size_t at = rows[blockIdx.x] * width;  // WANT
    a[at + threadIdx.x] = 0;
}
__global__ void overTwoExtents(char* a, size_t rows, size_t columns) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    if (i < rows * columns) a[i] = 0;
}
__global__ void splitIntoRows(char* a, unsigned rows, unsigned columns) {
    uint64_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    uint64_t row = i / columns;
    if (row < rows) a[i] = 0;
}
__global__ void aWordForEachThread(char* a, long words) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT strict
    if (i >= words) return;
    long at = i * 64;  // WANT
    a[at] = 0;
}
template <class Index> __global__ void ofTheCallersType(char* a, int width) {
    Index row = blockIdx.x;
    size_t at = row * width;
    a[at] = 0;
}
__global__ void aPixel(char* image, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    size_t at = y * width + x;  // WANT hint
    image[at] = 0;
}
__global__ void givenFew(char* a, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT strict
    if (i < n) a[i] = 0;
}
void givesFew(char* a, size_t num_experts) { givenFew<<<CEIL_DIV(num_experts, 256), 256>>>(a, num_experts); }
__global__ void belowAnInt(char* a, int n, int columns) {
    uint64_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT strict
    if (i >= n) return;
    uint64_t row = i / columns;
    a[i] = row;
}
__global__ void perImageAndHead(char* a, int channels, int pixels, int seqLen) {
    int image = blockIdx.y, head = blockIdx.z;
    size_t mean = image * channels;  // WANT strict
    size_t first = image * pixels * channels;  // WANT
    size_t scores = head * seqLen;  // WANT strict
    a[mean] = a[first] + a[scores];
}
struct Generator;
__device__ void seedGenerator(Generator* all, size_t which);
__global__ void seeds(Generator* generators, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT strict
    if (i < n) seedGenerator(generators, i);
}
__global__ void sumsASeries(float* sum, size_t terms) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    if (i < terms) atomicAdd(sum, 1.0f / (i + 1));
}

struct curandState { unsigned words[12]; };
__device__ void curand_init(size_t seed, size_t sequence, size_t offset, curandState* state);
__device__ float curand_uniform(curandState* state);
__global__ void seedsEachState(curandState* states, const unsigned* seeds, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT strict
    if (i < n) curand_init(seeds[i], i, 0, &states[i]);
}
__global__ void drawsWithItsOwnState(float* out, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    curandState state;
    curand_init(1, i, 0, &state);
    if (i < n) out[i] = curand_uniform(&state);
}
__global__ void perToken(char* a, int num_heads, int head_size) {
    size_t heads = blockIdx.x * num_heads;  // WANT strict
    size_t elements = blockIdx.x * num_heads * head_size;  // WANT
    a[heads] = a[elements];
}
__global__ void widensOnlyOne(char* out, const char* in, const char* scales, int width) {
    char value = in[(size_t)blockIdx.x * width + threadIdx.x];
    out[blockIdx.x * width + threadIdx.x] = value * scales[blockIdx.x * 2];  // WANT
}

__global__ void firstValueOverwritten(float* out, int width, long long pitch) {
    long long start = blockIdx.x * width;
    { start = blockIdx.x * pitch; }
    out[start] = 0;
}
__global__ void firstValueSometimesKept(float* out, int width, long long pitch) {
    long long start = blockIdx.x * width;  // WANT
    if (pitch > 0) { start = blockIdx.x * pitch; }
    out[start] = 0;
}
__global__ void firstValueAddedTo(float* out, int width, long long skip) {
    long long start = blockIdx.x * width;  // WANT
    start = start + skip;
    out[start] = 0;
}
__global__ void numbersItsBlock(float* out, int tiles, int area) {
    long long tile = (blockIdx.y * gridDim.z + blockIdx.z) * tiles + blockIdx.x % tiles;  // WANT strict
    out[tile * area] = 0;
}
inline int narrowDivUp(int count, int width) {
    div_t parts = std::div(count, width);
    return parts.quot + (parts.rem > 0);
}
__global__ void overNarrowedCount(float* out, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 0;
}
void launchOverNarrowedCount(float* out, size_t n) { overNarrowedCount<<<narrowDivUp(n, 128), 128>>>(out, n); }

__global__ void overNodes(int* colours, size_t num_nodes) {
    size_t node = blockIdx.x * blockDim.x + threadIdx.x;  // WANT hint
    if (node < num_nodes) colours[node] = 0;
}
__global__ void overTiles(float* scales, size_t numel) {
    size_t tile = blockIdx.x * blockDim.x + threadIdx.x;  // WANT hint
    if (tile < numel) scales[tile] = 1;
}
__global__ void overWhatItIsGiven(int* a, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT hint
    if (i < n) a[i] = 0;
}
void forEachOf(int* a, size_t n) { overWhatItIsGiven<<<(n + 255) / 256, 256>>>(a, n); }
void forEachTable(int* a, size_t num_tables) { forEachOf(a, num_tables); }
__global__ void headsOfABatch(float* state, int num_heads) {
    long long first = blockIdx.x * num_heads * 64;  // WANT hint
    state[first + threadIdx.x] = 0;
}
__global__ void narrowOverElements(float* a, size_t num_elements) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    if (i < num_elements) a[i] = 0;
}
__global__ void narrowOverAMatrix(float* a, size_t rows, size_t cols, size_t pitch) {
    unsigned cell = blockIdx.x * blockDim.x + threadIdx.x;  // WANT
    size_t row = cell / cols;
    if (cell < rows * cols) a[row * pitch + cell % cols] = 0;
}
__global__ void startsATileOfQuads(char* bytes, long long length) {
    long long tile = blockIdx.x * blockDim.x * 4;  // WANT
    long long own = tile + threadIdx.x * 4;
    if (own < length) bytes[own] = 0;
}
__global__ void startsATileOfHeads(float* sums, long long num_heads) {
    long long tile = blockIdx.x * blockDim.x;  // WANT strict
    if (tile + threadIdx.x < num_heads) sums[tile + threadIdx.x] = 0;
}

template <class OffsetT> __global__ void castToOffsetTooLate(char* a, OffsetT num_elements) {
    OffsetT i = static_cast<OffsetT>(blockIdx.x * blockDim.x + threadIdx.x);  // WANT
    if (i < num_elements) a[i] = 0;
}
template <class OffsetT> __global__ void threadForEachTile(OffsetT* starts, OffsetT num_tiles) {
    OffsetT tile = static_cast<OffsetT>(blockIdx.x * blockDim.x + threadIdx.x);
    if (tile < num_tiles) starts[tile] = 0;
}
template <class OffsetT> __global__ void tileOffset(char* a, OffsetT n) {
    OffsetT start = blockIdx.x * 2048;  // WANT
    if (threadIdx.x < n - start) a[start + threadIdx.x] = 0;
}
template <class OffsetT> __global__ void tileOfOffsetType(char* a, OffsetT n) {
    constexpr OffsetT tile = 2048;
    OffsetT start = blockIdx.x * tile;
    OffsetT end = static_cast<OffsetT>(blockIdx.x + 1) * 2048;
    if (start + threadIdx.x < min(n, end)) a[start + threadIdx.x] = 0;
}
template <class OffsetT> struct TileAgent {
    static constexpr int SPAN_OF_TILE = 4096;
    char* a;
    __device__ void consume() {
        int tile = blockIdx.x * gridDim.y + blockIdx.y;
        OffsetT start = tile * SPAN_OF_TILE;  // WANT
        OffsetT end = (tile + 1) * SPAN_OF_TILE;
        a[start] = a[end - 1];
    }
};
template <class Agent, class OffsetT> __global__ void tileOfSomeAgent(char* a) {
    OffsetT start = blockIdx.x * Agent::SPAN_OF_TILE;  // WANT
    a[start] = 0;
}
template <class Id> __global__ void loopsOverWholeGrid(char* a, Id length) {
    for (Id i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x) a[i] = 0;  // WANT
}
template <class IdxT> __global__ void loopsOverCappedGrid(char* a, IdxT length) {
    for (IdxT i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x) a[i] = 0;
}
template <class IdxT> __global__ void onlyEverInt(char* a, int tiles) {
    IdxT start = blockIdx.x * 2048;
    a[start] = 0;
}
void launchesTemplates(char* a, long long length, int tiles) {
    loopsOverWholeGrid<<<CEIL_DIV(length, 256), 256>>>(a, length);
    loopsOverCappedGrid<<<min(CEIL_DIV(length, 256), 4096LL), 256>>>(a, length);
    onlyEverInt<int><<<tiles, 1>>>(a, tiles);
}
__global__ void takesInt(char* a, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x) a[i] = 0;
}
template <class IdxT> void passesOn(char* a, IdxT num_elements, IdxT num_cols) {
    takesInt<<<1, 256>>>(a, num_elements);  // WANT
    takesInt<<<1, 256>>>(a, num_cols);
}

__global__ void rowsAndTheirScales(float* data, const float* scales, int cols, int scale_stride) {
    int row = blockIdx.x;
    size_t scale = row * scale_stride;  // WANT hint
    size_t first = row * cols;  // WANT
    data[first + threadIdx.x] *= scales[scale];
}

template <class OffsetT> __global__ void invertsTheDiagonal(float* square, OffsetT len) {
    OffsetT i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) square[i + i * len] = 1 / square[i + i * len];
}
