#include "common.cuh"

static float* table;
void open() { CHECK(cudaMalloc(&table, 16)); }
void close() { free(table); }  // WANT

void wrong() {
    float *device, *pinned, *managed, *heap = (float*)malloc(16), *array = new float[4];
    CHECK(cudaMalloc(&device, 16));
    CHECK(cudaHostAlloc(&pinned, 16, 0));
    CHECK(cudaMallocManaged(&managed, 16));
    CHECK(cudaFreeHost(device));  // WANT
    CHECK(cudaFree(pinned));  // WANT
    delete[] managed;  // WANT
    CHECK(cudaFree(heap));  // WANT
    cudaFree(array);  // WANT
}
void right(bool pin, cudaStream_t s) {
    float *p, *q;
    if (pin) CHECK(cudaMallocHost(&p, 16)); else p = (float*)malloc(16);
    if (pin) CHECK(cudaFreeHost(p)); else free(p);
    CHECK(cudaMallocAsync(&q, 16, s));
    CHECK(cudaFree(q));
}
void streamOrdered(cudaStream_t s) {
    float *busy, *idle;
    CHECK(cudaMallocAsync(&idle, 16, s));
    CHECK(cudaMallocAsync(&busy, 16, s));
    CHECK(cudaStreamSynchronize(s));
    scale<<<1, 32, 0, s>>>(busy, 4);
    free(busy);  // WANT
    free(idle);  // WANT
}

void arrayAsMemory(cudaArray_t array) {
    CHECK(cudaFree(array));  // WANT
}

struct Staging { float *pinned, *either; };
void setUp(Staging* staging, Staging* onDevice) {
    CHECK(cudaMallocHost(&staging->pinned, 16));
    CHECK(cudaMallocHost(&staging->either, 16));
    CHECK(cudaMalloc(&onDevice->either, 16));
}
void tearDown(Staging* staging) {
    CHECK(cudaFree(staging->pinned));  // WANT warning
    CHECK(cudaFree(staging->either));
}

#include <memory>
struct FreeOnDevice { void operator()(float* p) const { cudaFree(p); } };
void smartPointers(size_t bytes, std::shared_ptr<float>& kept) {
    float *plain, *assigned, *withDeleter, *withLambda;
    cudaMalloc(&plain, bytes);
    std::unique_ptr<float[]> first(plain);  // WANT
    cudaMallocHost(&assigned, bytes);
    kept.reset(assigned);  // WANT
    cudaMalloc(&withDeleter, bytes);
    std::unique_ptr<float, FreeOnDevice> second(withDeleter);
    cudaMalloc(&withLambda, bytes);
    kept = std::shared_ptr<float>(withLambda, [](float* p) { cudaFree(p); });
}

void freesAPart(size_t n) {
    float* pool;
    cudaMalloc(&pool, 2 * n * sizeof(float));
    float* second = pool + n;
    cudaFree(second);  // WANT warning
    cudaFree(second - n);
}

std::shared_ptr<float[]> pinnedIfAsked(int n, bool isPinned) {
    float* memory;
    if (!isPinned) memory = new float[n];
    if (isPinned) cudaMallocHost(&memory, n * sizeof(float));
    if (isPinned) return std::shared_ptr<float[]>(memory, cudaFreeHost);
    return std::shared_ptr<float[]>(memory);
}
