#include "common.cuh"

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
    return x;  // WANT hint
}
float pageableOnTheDefaultStream(float* d) {
    float x;
    CHECK(cudaMemcpyAsync(&x, d, 4, cudaMemcpyDeviceToHost));
    return x;  // WANT strict
}
