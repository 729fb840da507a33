#include "common.cuh"

__device__ float table[32];
__device__ float total;
__constant__ float weights[4];
__device__ float* resident;
__device__ __managed__ float unified[32];
__global__ void onlyCompares(float* p, float* out) { *out = p != nullptr; }

void asPointers(float* host) {
    scale<<<1, 32>>>(table, 32);  // WANT
    scale<<<1, 1>>>(&total, 1);  // WANT
    CHECK(cudaMemcpy(weights, host, 16, cudaMemcpyHostToDevice));  // WANT
    CHECK(cudaMemcpy(host, &total, 4, cudaMemcpyDeviceToHost));  // WANT
    CHECK(cudaMemset(table + 1, 0, 4));  // WANT
}
void launcher(float* data) { scale<<<1, 32>>>(data, 32); }
void throughAHelper() {
    launcher(table);  // WANT
}
void asSymbols(float* host) {
    float* device;
    CHECK(cudaMalloc(&device, 16));
    CHECK(cudaMemcpyToSymbol(&total, host, 4));  // WANT
    CHECK(cudaMemcpyFromSymbol(host, &table[1], 4));  // WANT
    CHECK(cudaMemcpyToSymbol(table + 1, host, 4));  // WANT
    CHECK(cudaMemcpyToSymbol("weights", host, 16));  // WANT
    CHECK(cudaMemcpyToSymbol(device, host, 16));  // WANT
    CHECK(cudaGetSymbolAddress((void**)&device, &total));  // WANT
}
template <class T> void upload(const T& symbol, const float* host) { CHECK(cudaMemcpyToSymbol(symbol, host, sizeof(T))); }
void right(float* host) {
    float *address, *device;
    CHECK(cudaGetSymbolAddress((void**)&address, table));
    scale<<<1, 32>>>(address, 32);
    scale<<<1, 32>>>(unified, 32);
    onlyCompares<<<1, 1>>>(table, address);
    CHECK(cudaMemcpyToSymbol(total, host, 4));
    CHECK(cudaMemcpyToSymbol((const void*)&total, host, 4));
    CHECK(cudaMalloc(&device, 16));
    CHECK(cudaMemcpyToSymbol(resident, &device, sizeof(device)));
    upload(weights, host);
}
void shadowed(float* table) { scale<<<1, 32>>>(table, 32); }

__device__ int found, capacity, mirrored, untouched;
__device__ float totals[4];
__global__ void search() { atomicAdd(&found, capacity + mirrored + untouched); totals[threadIdx.x] = 1; }
int readsStandIns() {
    capacity = 8;  // WANT warning
    mirrored = 8;
    cudaMemcpyToSymbol(mirrored, &mirrored, sizeof mirrored);
    search<<<1, 4>>>();
    printf("%f %d\n", totals[0], untouched);  // WANT warning
    return 2 * found;  // WANT warning
}
int fetchesFirst() {
    search<<<1, 4>>>();
    int fetched = 0;
    cudaMemcpyFromSymbol(&fetched, found, sizeof(found));
    return fetched;
}

struct Step { float length; };
__constant__ Step step;
void setsAField(Step given) {
    memcpy(&step, &given, sizeof given);  // WANT warning
    search<<<1, 4>>>();
}

#define ALSO_MANAGED __managed__
ALSO_MANAGED __device__ int shared_with_host;
void setsManaged() {
    shared_with_host = 1;
    search<<<1, 4>>>();
}

namespace onHost { int score; }
namespace onDevice { __device__ int score; }
__device__ int settings;
void uploadSettings() { cudaMemcpyToSymbol(settings, &settings, sizeof settings); }
void namesakesAndAddresses(float* out) {
    onHost::score = 0;
    cudaMemcpyToSymbol(onDevice::score, &onHost::score, sizeof(int));
    settings = 1;
    uploadSettings();
    search<<<1, 4>>>();
    const void* symbol = totals;
    cudaMemcpyFromSymbol(out, symbol, sizeof(float));
}
