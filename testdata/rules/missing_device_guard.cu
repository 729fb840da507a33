#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include "common.cuh"

#define ON_DEVICE_OF(x) const at::cuda::OptionalCUDAGuard guard(device_of(x))

void guarded(torch::Tensor x) {
    const c10::cuda::CUDAGuard guard(x.device());
    scale<<<1, 32>>>(x.data_ptr<float>(), 32);
}
void guardedByAMacro(torch::Tensor x) {
    ON_DEVICE_OF(x);
    scale<<<1, 32>>>(x.data_ptr<float>(), 32);
}
static void choose(int device) { CHECK(cudaSetDevice(device)); }
void guardedByAHelper(torch::Tensor x, int device) {
    choose(device);
    scale<<<1, 32>>>(x.data_ptr<float>(), 32);
}
static void guardedByItsCaller(torch::Tensor x) { scale<<<1, 32>>>(x.data_ptr<float>(), 32); }
void guardsItsCallee(torch::Tensor x) {
    ON_DEVICE_OF(x);
    guardedByItsCaller(x);
}
void givenAStream(torch::Tensor x, cudaStream_t stream) { scale<<<1, 32, 0, stream>>>(x.data_ptr<float>(), 32); }
void onlyDelegates(torch::Tensor x) { guarded(x); }

void forgets(torch::Tensor shape, torch::Tensor x) {
    guarded(x);
    scale<<<1, 32>>>(x.data_ptr<float>(), shape.size(0));  // WANT
    scale<<<1, 32>>>(x.data_ptr<float>(), 32);
}
static void launchRaw(float* data) { scale<<<1, 32>>>(data, 32); }
void forgetsBeforeAHelper(const at::Tensor& x) {
    launchRaw(x.data_ptr<float>());  // WANT
}
void alsoOnTheHost(torch::Tensor x) {
    if (!x.is_cuda()) return;
    scale<<<1, 32>>>(x.data_ptr<float>(), 32);  // WANT
}
void scaleBackward(torch::Tensor x) {
    scale<<<1, 32>>>(x.data_ptr<float>(), 32);  // WANT hint
}

class Shard {
    int device_;
    float* data_;
    void reuseOrGrow(bool reuse) {
        if (reuse) {
            CHECK(cudaMemset(data_, 0, 4));  // WANT
        } else {
            CHECK(cudaSetDevice(device_));
            CHECK(cudaMalloc(&data_, 4));
        }
    }
    void onAnyDevice() {
        if (device_ < 0) {
            CHECK(cudaMemset(data_, 0, 4));
        } else {
            CHECK(cudaSetDevice(device_));
        }
    }
};

void guardedForOneStatement(torch::Tensor x) {
    c10::cuda::CUDAGuard{x.device()};  // WANT
    scale<<<1, 32>>>(x.data_ptr<float>(), 32);
}
void asksForTheStreamFirst(torch::Tensor x) {
    cudaStream_t stream = at::cuda::getCurrentCUDAStream();  // WANT
    const c10::cuda::CUDAGuard guard(x.device());
    scale<<<1, 32, 0, stream>>>(x.data_ptr<float>(), 32);
}
void asksForTheStreamAfter(torch::Tensor x) {
    const c10::cuda::CUDAGuard guard(x.device());
    cudaStream_t stream = at::cuda::getCurrentCUDAStream();
    scale<<<1, 32, 0, stream>>>(x.data_ptr<float>(), 32);
}
