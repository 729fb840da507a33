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

// Two buffers take turns.
__global__ void swappedStep(const float* from, float* to, int n) {
    int i = X;
    if (i < n) to[i] = from[i + 1];  // WANT
}
__global__ void chosenStep(const float* from, float* to, int n) {
    int i = X;
    if (i < n) to[i] = from[i + 1];  // WANT
}
__global__ void stepWithBorder(const float* from, float* to, int n) {
    int i = X;
    if (i < n) to[i] = from[i + 1];
}
void takesTurns(int n, int steps) {
    float *a, *b;
    cudaMalloc(&a, n * sizeof(float));
    cudaMalloc(&b, n * sizeof(float));
    for (int s = 0; s < steps; ++s) chosenStep<<<(n + 63) / 64, 64>>>(s % 2 ? a : b, s % 2 ? b : a, n);
    for (int s = 0; s < steps; ++s) {
        swappedStep<<<(n + 63) / 64, 64>>>(a, b, n);
        stepWithBorder<<<(n + 62) / 64, 64>>>(a, b, n - 1);
        float* old = a;
        a = b;
        b = old;
    }
}

// A flag may move the subscript on.
__global__ void shiftedByFlag(float* out, int n, bool isExclusive) {
    int i = X, shift = isExclusive ? 1 : 0;
    if (i < n) out[i + shift] = 1;  // WANT
}
__global__ void shiftedByArgument(float* out, int n, int shift) {
    int i = X;
    if (i < n) out[i + shift] = 1;  // WANT
}
__global__ void shiftedWithinGuard(float* out, int n, bool isExclusive) {
    int i = X, shift = isExclusive ? 1 : 0;
    if (i + shift < n) out[i + shift] = 1;
}
__global__ void shiftedPastOwnSize(float* out, int out_size, bool isExclusive) {
    int i = X;
    if (i < out_size) out[i + (isExclusive ? 1 : 0)] = 1;  // WANT
}
void shifts(int n, bool isExclusive) {
    float* out;
    cudaMalloc(&out, n * sizeof(float));
    shiftedByFlag<<<(n + 63) / 64, 64>>>(out, n, isExclusive);
    shiftedByArgument<<<(n + 63) / 64, 64>>>(out, n, 1);
    shiftedWithinGuard<<<(n + 63) / 64, 64>>>(out, n, isExclusive);
}

// The first thread goes before the start.
__global__ void endOfRowBefore(const float* in, float* out, int n, int k) {
    int i = X;
    if (i < n) out[i] = in[i * k - 1];  // WANT
}
__global__ void rowAbove(const float* in, float* out, int w, int h) {
    int x = X, y = Y;
    if (x >= w || y >= h) return;
    out[y * w + x] = in[(y - 1) * w + x];  // WANT
}
__global__ void windowAround(const float* in, float* out, int n) {
    int i = X;
    if (i >= n - 2) return;
    for (int d = -2; d <= 2; ++d) out[i] += in[i + d];  // WANT
}
__global__ void staysAfterStart(const float* in, const float* inner, float* out, int n, int k) {
    int i = X;
    if (i >= n) return;
    out[i] = in[(i + 1) * k - 1] + in[i * k + k - 2] + inner[i * k - 1] + (i ? in[i * k - 1] : 0);
    for (int d = -2; d <= 0; ++d)
        if (i + d >= 0) out[i] += in[i + d];
}
void looksBack(const float* in, float* out, int n, int k) {
    endOfRowBefore<<<(n + 63) / 64, 64>>>(in, out, n, k);
    rowAbove<<<dim3((n + 7) / 8, (k + 7) / 8), dim3(8, 8)>>>(in, out, n, k);
    windowAround<<<(n + 63) / 64, 64>>>(in, out, n);
    staysAfterStart<<<(n + 63) / 64, 64>>>(in, in + 1, out, n, k);
}

// A group of threads for each item.
__global__ void warpForRow(float* sums, int rows) {
    int thread = X;
    if (thread >= rows) return;  // WANT
    atomicAdd(&sums[thread >> 5], 1);
}
__global__ void threadForCell(const float* bias, float* cells, int rows, int cols) {
    int cell = X;
    if (cell < rows) cells[cell] += bias[cell / cols];  // WANT
}
__global__ void wordForThirtyTwo(const unsigned* mask, float* out, int n) {
    int i = X;
    if (i < n) out[i] = mask[i / 32] >> i % 32 & 1;
}
void startsGroups(const unsigned* mask, const float* in, float* out, int rows, int cols) {
    warpForRow<<<(rows * 32 + 255) / 256, 256>>>(out, rows);
    threadForCell<<<(rows * cols + 255) / 256, 256>>>(in, out, rows, cols);
    wordForThirtyTwo<<<(rows + 255) / 256, 256>>>(mask, out, rows);
}

// Clamps in other spellings.
__device__ int within(int v, int low, int high) { return v < low ? low : v > high ? high : v; }
__device__ float pixelAt(const float* image, int x, int y, int w, int h) { return image[min(y, h) * w + min(x, w - 1)]; }
__global__ void clampsRows(const float* in, float* out, int across, int down) {
    int x = X, y = Y;
    if (x >= across || y >= down) return;
    float sum = 0;
    for (int d = -1; d <= 1; ++d) {
        sum += in[within(y + d, 0, down) * across + within(x + d, 0, across - 1)];  // WANT
        sum += in[within(y + d, 0, down - 1) * across + x];
        int below = y + d + 1;
        if (below >= down) below = down;  // WANT
        sum += in[below * across + x];
    }
    out[y * across + x] = sum + pixelAt(in, x + 1, y + 1, across, down);  // WANT
}

// Neighbours at the edge of an image.
__global__ void rightOfLastColumn(const float* in, float* out, int w, int h) {
    int x = X, y = Y;
    if (x < w && y < h) out[y * w + x] = in[y * w + x + 1];  // WANT
}
__global__ void belowLastRow(const float* in, float* out, int w, int h) {
    int x = X, y = Y;
    if (x >= w - 1 || y >= h) return;
    float right = in[y * w + x + 1];
    out[y * w + x] = right + in[(y + 1) * w + x];  // WANT
}
__global__ void neighboursInBorder(const float* in, float* out, int w, int h, int pitch) {
    int x = X, y = Y;
    if (x >= w || y >= h) return;
    out[y * w + x] = in[y * pitch + x + 1] + in[(y + 1) * pitch + x] + (x + 1 < w ? in[y * w + x + 1] : 0);
}
__global__ void clampsEndsOfRange(const int* tops, const float* in, float* out, int width, int height) {
    int top = min(max(tops[X] + int(Y), 0), height), bottom = min(top + 4, height);
    for (int row = top; row < bottom; ++row) atomicAdd(out, in[row * width]);
}

// Buffers with an entry more, or with a border.
__global__ void bucketSizes(const int* first, const float* walls, const float* spare, float* out, int w, int h) {
    int x = X, y = Y;
    if (x >= w || y >= h) return;
    out[y * w + x] = first[y * w + x + 1] + spare[y * w + x + 1];
    if (x < w - 1) out[y * w + x] += walls[(y + 1) * w + x];
}
__global__ void windowOfSums(const float* running, const float* spare, float* out, int n, int reach) {
    int i = X;
    if (i >= n) return;
    float upper = running[min(i + reach, n)], lower = running[i];
    out[i] = (upper - lower) * spare[min(i + 2, n)];
}
__global__ void aboveInRegion(const float* region, float* out, int w, int h, int pitch) {
    int x = X, y = Y;
    if (x < w && y < h) out[y * w + x] = region[(y - 1) * pitch + x];
}
__global__ void leftInLine(const float* line, float* out, int n) {
    int i = X;
    if (i < n) out[i] = line[i - 1];
}
struct PaddedLine {
    float* inner;
    void shift(float* out, int n) { leftInLine<<<(n + 63) / 64, 64>>>(inner, out, n); }
};
void passesRoomyBuffers(const int* first, const float* in, float* out, int w, int h, int pitch) {
    float *rows, *entries;
    cudaMalloc(&rows, w * (h + 1) * sizeof(float));
    cudaMalloc(&entries, (w + 1) * sizeof(float));
    dim3 grid((w + 7) / 8, (h + 7) / 8), block(8, 8);
    bucketSizes<<<grid, block>>>(first, in, rows, out, w, h);
    windowOfSums<<<(w + 63) / 64, 64>>>(in, entries, out, w, h);
    aboveInRegion<<<grid, block>>>(in, out, w, h, pitch);
}

// The guard agrees with the subscript: it is the grid that is at fault.
__global__ void clearsImage(float* out, int w, int h) {
    int x = X, y = Y;
    if (x < w && y < h) out[y * w + x] = 0;
}
void swapsAxes(float* out, int w, int h) { clearsImage<<<dim3((h + 7) / 8, (w + 7) / 8), dim3(8, 8)>>>(out, w, h); }

__global__ void fillsFencePosts(float* posts, int numGaps) {
    int i = X;
    if (i <= numGaps) posts[i] = i;
}
void hasOnePostMore(int numGaps) {
    float* posts;
    cudaMalloc(&posts, (numGaps + 1) * sizeof(float));
    fillsFencePosts<<<numGaps / 256 + 1, 256>>>(posts, numGaps);
}
__global__ void scalesPolynomial(double* coefficients, int degree) {
    int i = X;
    if (i <= degree) coefficients[i] *= 2;
}
__global__ void packsFirstColumns(const float* square, float* packed, int n, int k) {
    int column = X, row = Y;
    if (row < n && column < k) packed[row * k + column] = square[row * n + column];
}
__global__ void scalesFirstColumns(float* square, int n, int k) {
    int column = X, row = Y;
    if (row < n && column < k) square[row * n + column] *= 2;
}
void checksTheColumns(float* square, int n, int k) {
    if (k > n) return;
    scalesFirstColumns<<<dim3((k + 15) / 16, (n + 15) / 16), dim3(16, 16)>>>(square, n, k);
}
