#include "common.cuh"

cudaError_t overwritten(float** a, float** b) {
    cudaError_t err = cudaMalloc(a, 4);  // WANT
    err = cudaMalloc(b, 4);
    return err;
}

void never(float* p) {
    auto status = cudaMemset(p, 0, 4);  // WANT
}

void lastOfMany(float* p, int n) {
    cudaError_t err;
    err = cudaMemset(p, 0, 4);
    if (err) return;
    if (n)
        err = cudaMemset(p, 1, 4);  // WANT
}

bool eitherBranch(float* p, bool flag) {
    cudaError_t err;
    if (flag) err = cudaMemset(p, 0, 4); else err = cudaMemset(p, 1, 4);
    return err == cudaSuccess;
}

void nextPass(float* p) {
    cudaError_t err = cudaSetDevice(0);
    for (int i = 0; i < 4 && err == cudaSuccess; ++i) err = cudaMemset(p, i, 4);
}

int byGoto(float* p) {
    cudaError_t err = cudaMemset(p, 0, 4);
    if (p) goto done;
    CHECK(err);
    err = cudaMemset(p, 1, 4);
done:
    return err;
}

constexpr bool kDebug = false;
void inOtherBuilds(float* p, cudaError_t& out) {
    cudaError_t err = cudaMemset(p, 0, 4);
    if (kDebug) CHECK(err);
    err = cudaMemset(p, 1, 4);
    assert(err == cudaSuccess);
    err = cudaMemset(p, 2, 4);
    (void)err;
    out = cudaMemset(p, 3, 4);
}

bool clearsAnExpectedError(const void* p) {
    cudaPointerAttributes attributes;
    cudaError_t status = cudaPointerGetAttributes(&attributes, p);
    if (status == cudaErrorInvalidValue) {
        status = cudaGetLastError();  // WANT strict
        return false;
    }
    return true;
}

#define EXPECT_SUCCESS(status) while (const char* problem = describe(status)) fail(problem)
static const char* describe(cudaError_t status) { return status == cudaSuccess ? nullptr : cudaGetErrorString(status); }
static void fail(const char* problem) { throw problem; }

int readInDeclarations(float* p) {
    cudaError_t first = cudaMemset(p, 0, 4);
    EXPECT_SUCCESS(first);
    cudaError_t second = cudaMemset(p, 1, 4);
    switch (int code = second) {
    case 0: break;
    default: return code;
    }
    switch (cudaError_t third = cudaMemset(p, 2, 4); *(int*)&p) {  // WANT
    default: return 0;
    }
}
