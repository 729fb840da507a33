#include <torch/extension.h>
#include "common.cuh"

#define ON_GPU(x) TORCH_CHECK(x.is_cuda(), #x " must be on a GPU")
#define DENSE(x) TORCH_CHECK(x.is_contiguous(), #x " must be contiguous")
#define VALID(x) ON_GPU(x); DENSE(x)

__global__ void add(float* sum, const float* term) { sum[threadIdx.x] += term[threadIdx.x]; }
__global__ void addOne(float* sum, const float* term) { sum[threadIdx.x] += term[0]; }
__global__ void addStrided(float* sum, const float* term, long step) { sum[threadIdx.x] += term[threadIdx.x * step]; }

void checksOne(torch::Tensor sum, torch::Tensor term) {
    VALID(sum);
    ON_GPU(term);
    add<<<1, 32>>>(sum.data_ptr<float>(), term.data_ptr<float>());  // WANT
}
void dropsItThroughAVariable(torch::Tensor sum, torch::Tensor term) {
    const float* terms = term.data_ptr<float>();  // WANT
    VALID(sum);
    add<<<1, 32>>>(sum.data_ptr<float>(), terms);
}
void checksNone(torch::Tensor sum, torch::Tensor term) {
    add<<<1, 32>>>(sum.data_ptr<float>(), term.data_ptr<float>());  // WANT hint
}
void trustsTheOutput(torch::Tensor sum, torch::Tensor term) {
    VALID(term);
    add<<<1, 32>>>(sum.data_ptr<float>(), term.data_ptr<float>());  // WANT strict
}

void checksBoth(torch::Tensor sum, torch::Tensor term) {
    VALID(sum);
    term = term.contiguous();
    add<<<1, 32>>>(sum.data_ptr<float>(), term.data_ptr<float>());
}
void readsAScalar(torch::Tensor sum, torch::Tensor term) {
    VALID(sum);
    addOne<<<1, 32>>>(sum.data_ptr<float>(), term.data_ptr<float>());
}
void passesTheStride(torch::Tensor sum, torch::Tensor term) {
    VALID(sum);
    addStrided<<<1, 32>>>(sum.data_ptr<float>(), term.data_ptr<float>(), term.stride(0));
}
static void checkedByItsCaller(torch::Tensor sum, torch::Tensor term) {
    VALID(sum);
    add<<<1, 32>>>(sum.data_ptr<float>(), term.data_ptr<float>());
}
void checksForItsCallee(torch::Tensor term, torch::Tensor sum) {
    VALID(term);
    checkedByItsCaller(sum, term);
}
static void givenAFreshTensor(torch::Tensor sum, torch::Tensor term) {
    VALID(sum);
    add<<<1, 32>>>(sum.data_ptr<float>(), term.data_ptr<float>());
}
void makesATensor(torch::Tensor sum) { givenAFreshTensor(sum, torch::empty(sum.sizes(), sum.options())); }

void dropsTheCopy(float* sum, torch::Tensor term) {
    term.contiguous();
    add<<<1, 32>>>(sum, term.data_ptr<float>());  // WANT
}
void forgetsTheCopy(float* sum, torch::Tensor term) {
    auto dense = term.contiguous();
    add<<<1, 32>>>(sum, term.data_ptr<float>());  // WANT
    add<<<1, 32>>>(sum, dense.data_ptr<float>());
}
void copiesIfNeeded(float* sum, torch::Tensor term) {
    if (term.is_contiguous()) add<<<1, 32>>>(sum, term.data_ptr<float>());
    else add<<<1, 32>>>(sum, term.contiguous().data_ptr<float>());
}

torch::Tensor likeTheOriginal(torch::Tensor term) {
    auto dense = term.contiguous();
    auto strided = torch::empty_like(term), sum = torch::empty_like(dense);
    add<<<1, 32>>>(strided.data_ptr<float>(), dense.data_ptr<float>());  // WANT
    add<<<1, 32>>>(sum.data_ptr<float>(), dense.data_ptr<float>());
    return strided;
}
void parts(float* sum, torch::Tensor term) {
    VALID(term);
    auto columns = term.narrow(1, 0, 4), rows = term.narrow(0, 0, 4);
    add<<<1, columns.numel()>>>(sum, columns.data_ptr<float>());  // WANT
    add<<<1, rows.numel()>>>(sum, rows.data_ptr<float>());
}
