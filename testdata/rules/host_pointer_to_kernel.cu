#include <cub/device/device_reduce.cuh>
#include "common.cuh"
#include <array>
#include <memory>

struct View { float* data; int n; };
__global__ void byView(View v) { v.data[threadIdx.x] = 0; }
__global__ void counts(int* total) { atomicAdd(total, 1); }
__global__ void onlyCompares(float* p, float* out) { *out = p != nullptr; }
__device__ float resident[32];
__managed__ float unified[32];

void wrong(int n) {
    float stack[32], *heap = (float*)malloc(128), *fresh = new float[n];
    int total = 0;
    scale<<<1, 32>>>(stack, 32);  // WANT
    scale<<<1, 32>>>(heap + 1, 31);  // WANT
    counts<<<1, 32>>>(&total);  // WANT
    View view{fresh, n};
    byView<<<1, 32>>>(view);  // WANT
}
void right(float* unknown) {
    float *pinned, *registered = (float*)malloc(128), stack[4];
    CHECK(cudaMallocHost(&pinned, 128));
    CHECK(cudaHostRegister(registered, 128, 0));
    scale<<<1, 32>>>(pinned, 32);
    scale<<<1, 32>>>(registered, 32);
    scale<<<1, 32>>>(unknown, 32);
    scale<<<1, 32>>>(unified, 32);
    onlyCompares<<<1, 1>>>(stack, pinned);
}
void containers() {
    auto owned = std::make_unique<float[]>(32);
    std::array<float, 32> fixed;
    scale<<<1, 32>>>(owned.get(), 32);  // WANT
    scale<<<1, 32>>>(fixed.data(), 32);  // WANT
}

struct Twice { __device__ float operator()(float x) const { return 2 * x; } };
__global__ void byReference(const View& v, float* out) { *out = v.n; }
__global__ void numberByReference(const int& n, float* out) { *out = n; }
__global__ void applies(const Twice& f, float* out) { *out = f(*out); }
void references(const View& unknown, float* out) {
    View local{out, 1}, *device, *managed;
    int n = 3;
    Twice twice;
    CHECK(cudaMalloc(&device, sizeof(View)));
    CHECK(cudaMallocManaged(&managed, sizeof(View)));
    byReference<<<1, 1>>>(local, out);  // WANT
    numberByReference<<<1, 1>>>(n, out);  // WANT
    byReference<<<1, 1>>>(*device, out);
    byReference<<<1, 1>>>(*managed, out);
    numberByReference<<<1, 1>>>(managed->n, out);
    byReference<<<1, 1>>>(unknown, out);
    applies<<<1, 1>>>(twice, out);
}

__global__ void overloaded(int n, float* out) { *out = n; }
void overloaded(const View& view) {
    int n = view.n;
    overloaded<<<1, 1>>>(n, view.data);
}

__global__ void throughView(View* v) { v->data[threadIdx.x] = 0; }
__global__ void onlySize(View* v, int* out) { *out = v->n; }
__global__ void repoints(View* v, float* data) { v->data = data; v->data[0] = 0; }
void copiedStructs(float* data, int* out) {
    float stack[32];
    View view{stack, 32}, *device;
    CHECK(cudaMalloc(&device, sizeof(View)));
    CHECK(cudaMemcpy(device, &view, sizeof(View), cudaMemcpyHostToDevice));
    throughView<<<1, 32>>>(device);  // WANT
    CHECK(cudaMemcpy(device, &view, sizeof(View), cudaMemcpyHostToDevice));
    onlySize<<<1, 1>>>(device, out);
    CHECK(cudaMemcpy(device, &view, sizeof(View), cudaMemcpyHostToDevice));
    repoints<<<1, 1>>>(device, data);
    CHECK(cudaMemcpy(device, &view, sizeof(View), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(&device->data, &data, sizeof(float*), cudaMemcpyHostToDevice));
    throughView<<<1, 32>>>(device);
    view.data = data;
    CHECK(cudaMemcpy(device, &view, sizeof(View), cudaMemcpyHostToDevice));
    view.data = stack;
    throughView<<<1, 32>>>(device);
}

struct Shape {
    float side;
    __host__ __device__ virtual float area() const { return side * side; }
    __host__ __device__ float edge() const { return side; }
};
__global__ void areaOf(const Shape* shape, float* out) { *out = shape->area(); }
__global__ void edgeOf(const Shape* shape, float* out) { *out = shape->edge() + shape->Shape::area(); }
void virtualFunctions(float* out) {
    Shape shape, *device;
    CHECK(cudaMalloc(&device, sizeof(Shape)));
    CHECK(cudaMemcpy(device, &shape, sizeof(Shape), cudaMemcpyHostToDevice));
    areaOf<<<1, 1>>>(device, out);  // WANT
    CHECK(cudaMemcpy(device, &shape, sizeof(Shape), cudaMemcpyHostToDevice));
    edgeOf<<<1, 1>>>(device, out);
}

namespace own {
template <class T> struct vector {
    explicit vector(size_t);
    explicit vector(const std::vector<T>&);
    T* data();
};
}
void ownVectors() {
    std::vector<float> standard(4);
    own::vector<float> sized(4), copied(standard);
    scale<<<1, 4>>>(standard.data(), 4);  // WANT
    scale<<<1, 4>>>(sized.data(), 4);
    scale<<<1, 4>>>(copied.data(), 4);
}

float sumIntoALocal(void* storage, size_t bytes, const float* d, float* d_sum, int n) {
    float sum;
    CHECK(cub::DeviceReduce::Sum(nullptr, bytes, d, &sum, n));
    CHECK(cub::DeviceReduce::Sum(storage, bytes, d, d_sum, n));
    CHECK(cub::DeviceReduce::Sum(storage, bytes, d, &sum, n));  // WANT
    return sum;
}

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/sort.h>
struct Ranking {
    thrust::host_vector<int> order;
    thrust::device_vector<int> ranks;
    float weight;
    static constexpr float bias = 1;
    void sortBoth() {
        thrust::sort(thrust::device, order.begin(), order.end());  // WANT
        thrust::sort(thrust::host, order.begin(), order.end());
        thrust::sort(thrust::device, ranks.begin(), ranks.end());
    }
    void weigh(float* scores, int n) {
        thrust::for_each(thrust::device, scores, scores + n, [=] __device__(float& score) { score *= weight; });  // WANT
        thrust::for_each(thrust::device, scores, scores + n, [weight = weight] __device__(float& score) { score *= weight; });
        thrust::for_each(thrust::device, scores, scores + n, [=] __device__(float& score) { score += bias; });
    }
    void weighByACopy(float* scores, int n) {
        float weight = this->weight;
        thrust::for_each(thrust::device, scores, scores + n, [=] __device__(float& score) { score *= weight; });
    }
};
void capturesAVector(float* scores, const std::vector<float>& factors, int n) {
    const float* first = factors.data();
    const float only = factors[0];
    thrust::for_each(thrust::device, scores, scores + n, [=] __device__(float& score) { score *= first[0]; });  // WANT
    thrust::for_each(thrust::device, scores, scores + n, [=] __device__(float& score) { score *= only; });
}
__global__ void copiesWherePositive(float* out, const float* in) { if (out[threadIdx.x] > 0) out[threadIdx.x] = in[threadIdx.x]; }
void usedWhereTheDataSays(float* out) {
    std::vector<float> in(32);
    copiesWherePositive<<<1, 32>>>(out, in.data());  // WANT
}

struct Totals {
    std::vector<float> onHost;
    thrust::device_vector<float> onDevice;
    void clear(float* pinned) {
        float partial[4];
        cudaMemset(onHost.data(), 0, onHost.size() * sizeof(float));  // WANT
        cudaMemset(partial, 0, sizeof partial);  // WANT
        cudaMemset(onDevice.data().get(), 0, onDevice.size() * sizeof(float));
        cudaMemset(pinned, 0, sizeof(float));
    }
};
void clearsWhatACallerMayPin(std::vector<float>& v) { cudaMemset(v.data(), 0, v.size() * sizeof(float)); }

#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>

struct Table {
    const int* ranks;
};
struct ByRankInReference {
    const Table& table;
    __device__ bool operator()(int a, int b) const { return table.ranks[a] < table.ranks[b]; }
};
struct ByRankAtAddress {
    const Table* table;
    explicit ByRankAtAddress(const Table* given) : table(given) {}
    __device__ bool operator()(int a, int b) const { return table->ranks[a] < table->ranks[b]; }
};
struct ByRankInCopy {
    Table table;
    explicit ByRankInCopy(const Table& given) : table(given) {}
    __device__ bool operator()(int a, int b) const { return table.ranks[a] < table.ranks[b]; }
};
struct ByRankOnEitherSide {
    const Table& table;
    __host__ __device__ bool operator()(int a, int b) const { return table.ranks[a] < table.ranks[b]; }
};
template <typename Less> __global__ void comparesFirstTwo(int* keys, Less less) { keys[2] = less(keys[0], keys[1]); }

void sortsByRank(int* keys, int* hostKeys, int n, Table table, const Table* onDevice) {
    thrust::sort(thrust::device, keys, keys + n, ByRankInReference{table}); // WANT
    ByRankAtAddress byAddress(&table);                                      // WANT
    comparesFirstTwo<<<1, 1>>>(keys, byAddress);
    thrust::sort(thrust::device, keys, keys + n, ByRankInCopy(table));
    thrust::sort(thrust::device, keys, keys + n, ByRankAtAddress(onDevice));
    thrust::sort(thrust::device, keys, keys + n, ByRankInReference{*onDevice});
    thrust::sort(hostKeys, hostKeys + n, ByRankOnEitherSide{table});
}

void givesHostMemoryToLibraries(cublasHandle_t blas, cusolverDnHandle_t solver, cufftHandle plan, float* a, float* work, int* onDevice, int n) {
    std::vector<float> x(n);
    std::vector<cufftComplex> spectrum(n);
    float alpha = 1, result;
    int info;
    cublasSdot(blas, n, x.data(), 1, a, 1, &result);                                                       // WANT
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, a, n, work, n, &alpha, x.data(), n);      // WANT
    cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, n, a, n, work, n, &info);                             // WANT
    cufftExecR2C(plan, a, spectrum.data());                                                                // WANT
    cublasSdot(blas, n, work, 1, a, 1, &result);
    cublasSetVector(n, sizeof(float), x.data(), 1, a, 1);
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, x.data(), a, n, work, n, x.data(), work, n);
    cusolverDnSpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, n, a, n, &info);
    cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, n, a, n, work, n, onDevice);
}
