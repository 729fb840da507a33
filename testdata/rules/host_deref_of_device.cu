#include "common.cuh"

struct Node { int size; float* values; float inlined[4]; };
static float* onDevice(int n) {
    float* p;
    CHECK(cudaMalloc(&p, n * sizeof(float)));
    return p;
}
static void fill(float* p, int n) {
    for (int i = 0; i < n; ++i) p[i] = i;
}
void wrong(int n) {
    float *a = onDevice(n), *b = onDevice(n), *c = onDevice(n), **rows;
    Node* node;
    printf("%f\n", a[0]);  // WANT
    fill(b, n);  // WANT
    memset(c, 0, 4);  // WANT
    CHECK(cudaMalloc(&node, sizeof(Node)));
    node->size = n;  // WANT
    CHECK(cudaMalloc(&rows, n * sizeof(float*)));
    CHECK(cudaMalloc(&rows[0], 16));  // WANT
}
void nestedAllocation() {
    Node* node;
    CHECK(cudaMalloc(&node, sizeof(Node)));
    CHECK(cudaMalloc(&node->values, 16));  // WANT
}
void right(int n, bool unified) {
    float *d = onDevice(n), *m, *either, *copy;
    Node* node;
    CHECK(cudaMalloc(&node, sizeof *node));
    CHECK(cudaMallocManaged(&m, 16));
    m[0] = sizeof(d[0]);
    scale<<<1, 32>>>(&d[4], 1);
    CHECK(cudaMemcpy(&node->values, &d, sizeof d, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(node->inlined, m, 16, cudaMemcpyHostToDevice));
    if (unified) CHECK(cudaMallocManaged(&either, 16)); else CHECK(cudaMalloc(&either, 16));
    if (unified) either[0] = 1;
    copy = d;
    copy = m;
    copy[0] = 1;
}

struct Limits { float low, high; };
__global__ void byReference(const Limits& limits, float& out, float extra) { out = limits.low + extra; }
void boundToReferences() {
    Limits* limits;
    float *out, *extra;
    CHECK(cudaMalloc(&limits, sizeof(Limits)));
    CHECK(cudaMalloc(&out, 8));
    CHECK(cudaMalloc(&extra, 4));
    byReference<<<1, 1>>>(*limits, out[1], 0);
    byReference<<<1, 1>>>(*limits, *out, *extra);  // WANT
}

struct Batch { int* labels; };
void allocateBatch(Batch* batch) { CHECK(cudaMalloc(&batch->labels, 16)); }
static bool allValid(const int* labels) { return labels[0] >= 0; }
bool checksTheWrongSide(Batch* batch, const int* labels) {
    CHECK(cudaMemcpy(batch->labels, labels, 16, cudaMemcpyHostToDevice));
    return allValid(labels) && allValid(batch->labels);  // WANT warning
}

template <typename T> struct device_uvector {
    device_uvector(size_t size, cudaStream_t stream);
    T* data();
};
float readsAContainer(int n, cudaStream_t s) {
    device_uvector<float> sums(n, s), totals(n, s), others(n, s);
    float* last = totals.data() + n - 1;
    float* first = others.data();
    scale<<<1, 32, 0, s>>>(&first[1], n - 1);
    float sum = sums.data()[0];  // WANT
    return sum + *last;          // WANT
}

struct Allocator { void* allocate(size_t bytes); };
void fromAllocators(Allocator* deviceMemory, Allocator* pinnedMemory) {
    float* weights = static_cast<float*>(deviceMemory->allocate(16));
    float* staged = static_cast<float*>(pinnedMemory->allocate(16));
    weights[0] = 1;  // WANT warning
    staged[0] = 1;
    scale<<<1, 4>>>(weights, 4);
    scale<<<1, 4>>>(staged, 4);
}

#include <algorithm>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
struct Columns {
    device_uvector<float> widths;
    float firstWidth(cudaStream_t s) { CHECK(cudaStreamSynchronize(s)); return widths.data()[0]; }  // WANT
};
float algorithmsOnTheHost(device_uvector<float>& given, int n) {
    float* raw;
    CHECK(cudaMalloc(&raw, n * sizeof(float)));
    float most = *std::max_element(given.data(), given.data() + n);  // WANT
    float sum = thrust::reduce(raw, raw + n);                        // WANT
    return most + sum + thrust::reduce(thrust::device, raw, raw + n);
}
float namedForTheDevice(float* d_values, float* d_mapped, float* values) {
    scale<<<1, 4>>>(d_values, 4);
    scale<<<1, 4>>>(d_mapped, 4);
    scale<<<1, 4>>>(values, 4);
    float first = d_values[0] + values[0];  // WANT warning
    CHECK(cudaDeviceSynchronize());
    return first + d_mapped[0];
}

#include <algorithm>
#include <thrust/device_vector.h>
void fillsATableOfPointers(thrust::device_vector<float>& weights, float** d_table, int batch) {
    std::vector<float*> table(batch);
    float* first = thrust::raw_pointer_cast(weights.data());
    std::fill(table.begin(), table.end(), first);
    CHECK(cudaMemcpy(d_table, table.data(), batch * sizeof(float*), cudaMemcpyHostToDevice));
}

void copiesWithNoPolicy(int n, cudaStream_t s) {
    device_uvector<float> from(n, s), to(n, s), source(n, s);
    thrust::device_vector<float> vector(n);
    thrust::copy(from.data(), from.data() + n, to.data()); // WANT
    thrust::copy(thrust::device, source.data(), source.data() + n, vector.begin());
}
