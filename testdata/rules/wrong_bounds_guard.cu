#include "common.cuh"
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)

__global__ void inclusive(float* a, int n) {
    int i = X;
    if (i <= n) a[i] = 0;  // WANT
}
__global__ void mirrored(float* a, int n) {
    int i = X;
    if (n < i) return;  // WANT
    a[i] = 0;
}
__global__ void strided(float* a, int n) {
    for (int i = X; i <= n; i += blockDim.x * gridDim.x) a[i] = 0;  // WANT
}
__global__ void unlaunched(float* a, int size) {
    int i = X;
    if (i <= size) a[i] = 0;  // WANT
}
__global__ void bothOut(float* a, int w, int h) {
    int x = X, y = Y;
    if (x >= w && y >= h) return;  // WANT
    a[y * w + x] = 0;
}
__global__ void eitherIn(float* a, int w, int h) {
    int x = X, y = Y;
    if (x < w || y < h) a[y * w + x] = 0;  // WANT
}
__global__ void sameTwice(float* a, int w, int h) {
    int x = X, y = Y;
    if (x < w &&
        y < w)  // WANT
        a[y * w + x] = 0;
}
__global__ void forward(const float* a, float* b, int n) {
    int i = X;
    if (i >= n) return;
    b[i] = a[i + 1] - a[i];  // WANT
}

__global__ void lastIndex(float* a, int n) { int i = X; if (i <= n - 1) a[i] = 0; }
__global__ void fromOne(float* a, int n) { int i = X + 1; if (i <= n) a[i - 1] = 0; }
__global__ void fenceposts(float* a, int n) { int i = X; if (i <= n) a[i] = 0; }
__global__ void offsets(const float* starts, float* b, int n) { int i = X; if (i < n) b[i] = starts[i + 1] - starts[i]; }
__global__ void interior(const float* a, float* b, int n) { int i = X; if (i > 0 && i < n - 1) b[i] = a[i - 1] + a[i + 1]; }
__global__ void edges(const float* a, float* b, int n) {
    int i = X;
    if (i >= n) return;
    if (i == 0 || i == n - 1) { b[i] = a[i]; return; }
    b[i] = a[i - 1] + a[i + 1];
}
__global__ void byTernary(const float* a, float* b, int n) { int i = X; if (i < n) b[i] = (i ? a[i - 1] : 0) + (i + 1 < n ? a[i + 1] : 0); }
__global__ void border(float* a, int w, int h) { int x = X, y = Y; if (x >= w || y >= h) return; if (x < 16 || y < 16) a[y * w + x] = 0; }

void launches(int n, int w, int h) {
    float *a, *b, *longer, *plane;
    CHECK(cudaMalloc(&a, n * sizeof(float)));
    CHECK(cudaMalloc(&b, n * sizeof(float)));
    CHECK(cudaMalloc(&longer, (n + 1) * sizeof(float)));
    CHECK(cudaMalloc(&plane, sizeof(float) * w * h));
    int blocks = CEIL_DIV(n, 256);
    dim3 tile(16, 16), tiles(CEIL_DIV(w, 16), CEIL_DIV(h, 16));
    inclusive<<<blocks, 256>>>(a, n);
    mirrored<<<blocks, 256>>>(a, n);
    strided<<<64, 256>>>(a, n);
    bothOut<<<tiles, tile>>>(plane, w, h);
    eitherIn<<<tiles, tile>>>(plane, w, h);
    sameTwice<<<tiles, tile>>>(plane, w, h);
    forward<<<blocks, 256>>>(a, b, n);
    lastIndex<<<blocks, 256>>>(a, n);
    fromOne<<<blocks, 256>>>(a, n);
    fenceposts<<<CEIL_DIV(n + 1, 256), 256>>>(longer, n);
    offsets<<<blocks, 256>>>(longer, b, n);
    interior<<<blocks, 256>>>(a, b, n);
    edges<<<blocks, 256>>>(a, b, n);
    byTernary<<<blocks, 256>>>(a, b, n);
    border<<<tiles, tile>>>(plane, w, h);
}

__global__ void rowBelow(const float* in, float* out, int w, int h) {
    int x = X, y = Y;
    if (x >= w || y >= h) return;
    out[y * w + x] = in[(y + 1) * w + x];  // WANT
}
void launchRows(float* out, int w, int h) {
    float* in;
    CHECK(cudaMalloc(&in, sizeof(float) * w * h));
    rowBelow<<<dim3(CEIL_DIV(w, 16), CEIL_DIV(h, 16)), dim3(16, 16)>>>(in, out, w, h);
}

struct Shape { int rows, cols, pitch; };
__global__ void oneRowTooMany(float* a, Shape shape) {
    if (blockIdx.x > shape.rows) return;  // WANT
    a[blockIdx.x * shape.pitch + threadIdx.x] = 0;
}
__global__ void tableWithABorder(float* a, int rows, int cols) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (col > cols) return;
    for (int row = 0; row <= rows; row++) a[row * (cols + 1) + col] = 0;
}
__global__ void upToTheLast(float* a, int lastRow, int pitch) {
    if (blockIdx.x > lastRow) return;
    a[blockIdx.x * pitch + threadIdx.x] = 0;
}
__global__ void crossedWindow(const float* image, float* out, int height, int width, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    int y = i / 7, x = i % 7;
    out[i] = y < width && x < height ? image[y * width + x] : 0;  // WANT
}
__global__ void columnMajorWindow(const float* image, float* out, int height, int width, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    int y = i / 7, x = i % 7;
    out[i] = y < height && x < width ? image[x * height + y] : 0;
}
__device__ float lacksBraces(const float* a, const float* b, int n) {
    float x = 0, y = 0;
    if (threadIdx.x < n)
        x = a[threadIdx.x];
        y = b[threadIdx.x];  // WANT
    return x + y;
}

__global__ void inclusiveChoice(const float* values, float* out, int nnz, int lines) {
    float sum = 0;
    for (int at = X * lines; at < (X + 1) * lines; at++) sum += at > nnz ? 0 : values[at];  // WANT
    atomicAdd(out, sum);
}
template <class T, int N> struct Accessor {
    __device__ T* operator[](int row) const;
    __device__ int size(int axis) const;
};
__global__ void inclusiveAccessor(Accessor<float, 2> out) {
    int i = X;
    if (i > out.size(0)) return;  // WANT
    out[i][0] = 0;
}
__global__ void readsBeforeItAsks(const int* keys, bool* starts, int n) {
    int i = X;
    if (i >= n) return;
    int previous = keys[i - 1];  // WANT
    starts[i] = i == 0 || previous != keys[i];
}
__global__ void asksTooLate(const int* keys, bool* starts, int n) {
    int i = X;
    if (i < n && (keys[i - 1] != keys[i] || i == 0)) starts[i] = true;  // WANT
}
__global__ void asksFirst(const int* keys, bool* starts, int n) {
    int i = X;
    if (i < n) starts[i] = i == 0 || keys[i - 1] != keys[i];
}
__device__ bool mayHaveAHalo(const int* keys, int i) {
    int previous = keys[i - 1];
    return i == 0 || previous != keys[i];
}

__global__ void differences(const float* in, float* out, int n) {
    int i = X;
    if (i < n) out[i] = in[i] - in[i - 1];  // WANT
}
__global__ void differencesWithAHalo(const float* in, float* out, int n) {
    int i = X;
    if (i < n) out[i] = in[i] - in[i - 1];
}
__global__ void fourBlocksApart(float* out, int n) {
    int i = blockIdx.x * blockDim.x * 4 + threadIdx.x;
    if (i >= n) return;  // WANT
    for (int k = 0; k < 4; k++) out[i + k * blockDim.x] = 0;
}
__global__ void twoHalves(const float* in, float* out, int n) {
    int i = blockIdx.x * 512 + threadIdx.x;
    atomicAdd(out, i < n ? in[i] + in[i + 256] : 0);  // WANT
}
__global__ void guardsEachOfFour(float* out, int n) {
    int i = blockIdx.x * blockDim.x * 4 + threadIdx.x;
    if (i >= n) return;
    for (int k = 0; k < 4 && i + k * blockDim.x < n; k++) out[i + k * blockDim.x] = 0;
}
__global__ void fourInARow(float* out, int n) {
    int i = X * 4;
    if (i < n) for (int k = 0; k < 4; k++) out[i + k] = 0;
}
__global__ void clampsToTheWidth(const float* in, float* out, int w, int shift) {
    int x = max(0, min((int)threadIdx.x + shift, w));  // WANT
    out[X] = in[blockIdx.x * w + x];
}
__global__ void clampsToTheLast(const float* in, float* out, int n) { out[threadIdx.x] = in[min((int)X, n - 1)]; }
__global__ void clampsARange(const float* in, float* out, int n) {
    int begin = min((int)X * 8, n), end = min(begin + 8, n);
    if (begin < end) out[X] = in[begin];
}
__global__ void unsignedNeighbour(const float* in, float* out, int reach) {
    if (threadIdx.x - reach >= 0) out[threadIdx.x] = in[threadIdx.x - reach];  // WANT
}
__global__ void unsignedButBounded(const float* in, float* out, int reach, unsigned n) {
    if (threadIdx.x - reach >= 0 && threadIdx.x - reach < n) out[threadIdx.x] = in[threadIdx.x - reach];
}
void launchDifferences(float* a, float* b, int n) {
    differences<<<CEIL_DIV(n, 256), 256>>>(a, b, n);
    differencesWithAHalo<<<CEIL_DIV(n, 256), 256>>>(a + 1, b, n);
}

__device__ void update(float* out, int i);
__global__ void inclusiveCall(float* out, int amount) {
    int i = X;
    if (i > amount) return;  // WANT
    update(out, i);
}
__global__ void inclusiveCallWithItsThread(float* out, int amount) {
    int i = X;
    if (i <= amount) update(out, i);
}
__global__ void inclusiveProduct(float* out, int rows, int cols) {
    if (X <= rows * cols) out[X] = 0;  // WANT
}
__global__ void foldedBatches(float* out, int width, int blocksInRow, int pitch) {
    int batch = blockIdx.x / blocksInRow, x = (blockIdx.x - batch * blocksInRow) * blockDim.x + threadIdx.x;
    if (x <= width) out[batch * pitch + x] = 0;  // WANT
}
void launchCalls(float* a, int n) {
    inclusiveCall<<<CEIL_DIV(n, 256), 256>>>(a, n);
    inclusiveCallWithItsThread<<<n / 256 + 1, 256>>>(a, n);
}

__global__ void loopDecides(float* out, int rows) {
    if (threadIdx.x > rows) return;
    for (int i = threadIdx.x; i < rows; i += blockDim.x) out[i] = 0;
}

struct Surface {
    float* cells;
    int cols, rows;
    __device__ void shade(int x, int y) const;
    __device__ void clear() const {
        int x = X, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x >= cols && y >= rows) return;  // WANT
        cells[y * cols + x] = 0;
    }
    __device__ void operator()() const {
        int x = X, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x < cols || y < rows) shade(x, y);  // WANT
    }
    __device__ void borders() const {
        int x = X, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x < cols || y < rows) {
            if (x < cols) shade(x, 0);
            if (x < cols && y < rows) shade(x, y);
        }
    }
};
__global__ void clearSurface(Surface surface) { surface.clear(); }

__global__ void lengthsOfRuns(const int* starts, int starts_size, int* out) {
    int i = X;
    if (i >= starts_size) return;
    out[i] = starts[i + 1] - starts[i];  // WANT
}
template <class Span>
__global__ void gapsInSpan(Span marks, int* out) {
    int i = X;
    if (i < marks.size()) out[i] = marks[i + 1];  // WANT
}
__global__ void lengthsButLast(const int* starts, int starts_size, int* out) {
    int i = X;
    if (i >= starts_size) return;
    out[i] = i == starts_size - 1 ? 0 : starts[i + 1] - starts[i];
}
__global__ void lengthsByOutput(const int* starts, int* out, int out_size) {
    int i = X;
    if (i < out_size) out[i] = starts[i + 1] - starts[i];
}
__global__ void sumsOfPairs(const int* pairs, int pairs_size, int* out) {
    int i = 2 * X;
    if (i < pairs_size) out[i / 2] = pairs[i] + pairs[i + 1];
}

template <class Span>
__global__ void upToItsOwnSize(Span marks, const int* wanted, int* out) {
    int at = wanted[blockIdx.x];
    if (at <= marks.size()) out[blockIdx.x] = marks[at];  // WANT
}
__global__ void warpPastTheLastRow(float* sums, int R) {
    int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
    if (row > R) return;  // WANT
    sums[row] = 0;
}
__global__ void upToTheLastRow(float* sums, int lastRow) {
    if (X <= lastRow) sums[X] = 0;
}
__global__ void inclusiveWithABorder(float* out, int cols) {
    int x = X;
    if (x > cols) return;  // WANT
    out[x] = x == cols - 1;
}
__global__ void oneMoreForTheTotal(const int* in, int* out, int count) {
    int i = X;
    if (i <= count) out[i] = i < count ? in[i] : 0;
}
__global__ void eitherAxisOfABatch(float* out, int cols, int rows, int pitch, int blocksInRow) {
    int batch = blockIdx.x / blocksInRow, x = (blockIdx.x - batch * blocksInRow) * blockDim.x + threadIdx.x;
    if (x < cols || Y < rows) out[(batch * rows + Y) * pitch + x] = 0;  // WANT
}

__global__ void endsOfRuns(const int* keys, bool* isEnd, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) isEnd[i] = i == n || keys[i] != keys[i + 1];  // WANT
}
__global__ void endsOfRunsWithLast(const int* keys, bool* isEnd, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) isEnd[i] = i == n - 1 || keys[i] != keys[i + 1];
}

// Functors, helpers and lambdas, which name no thread.
struct Numbers {
    __device__ unsigned size() const;
    __device__ int operator[](unsigned) const;
};
struct Pick {
    Numbers numbers;
    __device__ int operator()(unsigned k) const { return numbers.size() < k ? 0 : numbers[k]; }  // WANT
};
struct PickWithin {
    Numbers numbers;
    __device__ int operator()(unsigned k) const { return numbers.size() <= k ? 0 : numbers[k]; }
};
struct Pool { const char* word_data; int word_size; };
__device__ int wordAt(const Pool* pool, int at) {
    if (at > pool->word_size) return 0;  // WANT
    return *reinterpret_cast<const int*>(pool->word_data + at);
}
__device__ int lookUp(const int* table, int slot, int count) {
    if (slot < 0 || slot > count) return 0;  // WANT
    return table[slot];
}
__device__ int startOf(const int* offsets, int slot, int count) { return slot > count ? 0 : offsets[slot]; }
__device__ int fromOne(const int* table, int slot, int count) { return slot < 1 || slot > count ? 0 : table[slot]; }
__device__ int third(const int* table, int count) { return count < 3 ? 0 : table[3]; }
template <class F> void forEach(int n, F f);
void inLambdas(const int* keys, const int* map, int* out, int num_keys, int n) {
    forEach(n, [=] __device__(int i) { if (map[i] <= num_keys) out[i] = 0; });
    forEach(n, [=] __device__(int i) {
        int from = map[i];
        if (from <= num_keys) out[i] = keys[from];  // WANT
    });
    forEach(n, [=] __device__(int i) { if (i < num_keys) out[i] = keys[i + 1]; });  // WANT
    forEach(n, [=] __device__(int i) { if (i + 1 < num_keys) out[i] = keys[i + 1]; });
}
