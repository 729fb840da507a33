#include <future>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include "common.cuh"

#define DISPATCH(flag, ...) do { if (flag) { __VA_ARGS__(); } } while (0)
#define LAUNCH_AND_CHECK(...) do { __VA_ARGS__; CHECK(cudaGetLastError()); } while (0)

void checkedSyncIsNotEnough(float* p) {
    scale<<<1, 32>>>(p, 1);  // WANT
    CHECK(cudaDeviceSynchronize());
}

void unbraced(float* p, float* h, int n) {
    for (int i = 0; i < n; ++i)
        scale<<<1, 32>>>(p, i);  // WANT
    if (n > 4) scale<<<1, 32>>>(p, 4); else scale<<<1, 32>>>(p, 1);  // WANT, WANT
    CHECK(cudaMemcpy(h, p, 4, cudaMemcpyDeviceToHost));
}

void library(float* p, cudaStream_t s) {
    scale<< <1, 32, 0, s>> >(p, 1);  // WANT hint
}

void captured(float* p, cudaStream_t s, cudaGraph_t* graph) {
    CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
    scale<<<1, 32, 0, s>>>(p, 1);  // WANT hint
    CHECK(cudaStreamEndCapture(s, graph));
}

void dispatched(float* p, bool flag) {
    DISPATCH(flag, [&] {
        scale<<<1, 32>>>(p, 1);  // WANT hint
    });
}

void afterSwitch(float* p, int mode) {
    switch (mode) {
    case 0: scale<<<1, 32>>>(p, 1); break;
    default: scale<<<1, 64>>>(p, 1);
    }
    for (int i = 0; i < mode; ++i) scale<<<1, 32>>>(p, i);
    DISPATCH(mode, [&] { scale<<<1, 32>>>(p, 1); });
    cudaError_t status = cudaGetLastError();
    if (status != cudaSuccess) abort();
}

static void verify() { CHECK(cudaPeekAtLastError()); }
void inHelper(float* p) {
    scale<<<1, 32>>>(p, 1);
    verify();
    LAUNCH_AND_CHECK(scale<<<1, 32>>>(p, 1));
}

static void inner(float* p) { scale<<<1, 32>>>(p, 1); }
static void outer(float* p) { inner(p); }
void inCallers(float* p) {
    outer(p);
    CHECK(cudaGetLastError());
}

void beforeThrust(float* p) {
    scale<<<1, 32>>>(p, 1);  // WANT
    thrust::fill(thrust::device, p, p + 32, 0.f);
    CHECK(cudaDeviceSynchronize());
}
void beforeThrustOnHost(float* p, float* h) {
    scale<<<1, 32>>>(p, 1);  // WANT hint
    thrust::fill(thrust::host, h, h + 32, 0.f);
}

struct Queue {
    template <class Task> void operator<<(Task task) { task(); CHECK(cudaPeekAtLastError()); }
};
void inTask(Queue& queue, float* p) {
    queue << [=] { scale<<<1, 32>>>(p, 1); };  // WANT hint
    CHECK(cudaDeviceSynchronize());
}

static void forgotten(float* p) {
    scale<<<1, 32>>>(p, 1);  // WANT
}
int main() { forgotten(nullptr); }
void beforeThrustOnAnotherThread(float* p, float* other) {
    scale<<<1, 32>>>(p, 1);  // WANT hint
    std::async(std::launch::async, [=] { thrust::fill(thrust::device, other, other + 32, 0.f); }).wait();
}
