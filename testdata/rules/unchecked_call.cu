#include "common.cuh"
#include <cuda.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <tuple>

void plain(float** p, int n) {
    cudaMalloc(p, n * sizeof(float));  // WANT
    (cudaMemset(*p, 0, n));  // WANT
    cudaMemcpy(*p,  // WANT
               *p + 1, 4, cudaMemcpyDeviceToDevice);
    if (n) cudaSetDevice(0); else cudaSetDevice(1);  // WANT, WANT
    ::cudaDeviceSynchronize();  // WANT
    cudaFree(*p);  // WANT strict
}

void driver(CUdeviceptr* p) {
    cuMemAlloc(p, 16);  // WANT
    CHECK(cudaGetLastError());
}

void polls(cudaStream_t s) {
    cudaStreamQuery(s);  // WANT strict
}

void blamedOnTheLaunch(float* p) {
    cudaMemset(p, 0, 4);  // WANT strict
    cudaMemcpy(p, p + 1, 4, cudaMemcpyDeviceToDevice);  // WANT hint
    scale<<<1, 32>>>(p, 1);
    CHECK(cudaGetLastError());
}

void clearedBeforeTheCheck(float* p) {
    cudaMemset(p, 0, 4);  // WANT
    cudaGetLastError();
    CHECK(cudaGetLastError());
}

void inLambda(float* p) {
    auto clear = [&] {
        cudaMemset(p, 0, 4);  // WANT
    };
    clear();
}

#define RESET(p) cudaMemset(p, 0, 4)
void throughMacro(float* p) {
    CHECK(RESET(p));
    RESET(p);  // WANT
}

void cudaInit() {}
struct Owner {
    float* p;
    ~Owner() { cudaFree(p); }
};

cudaError_t quiet(float* p, int n) {
    (void)cudaFree(p);
    static_cast<void>(cudaFree(p));
    std::ignore = cudaFree(p);
    cudaGetLastError();
    cudaInit();
    if (cudaSetDevice(0) != cudaSuccess) return cudaErrorUnknown;
    bool ok = n > 0 && cudaMemset(p, 0, 4) == cudaSuccess;
    // cudaFree(p);
    puts("cudaFree(p);");
#if 0
    cudaFree(p);
#endif
    cudaMemset(p, 0, 4);
    cudaMemset(p, 1, 4);
    CHECK(cudaPeekAtLastError());
    return ok ? cudaDeviceSynchronize() : cudaSuccess;
}

void waitsAfterThrust(float* p, cudaStream_t s) {
    thrust::fill(thrust::cuda::par.on(s), p, p + 32, 0.f);
    cudaStreamSynchronize(s);  // WANT hint
}
void waitsForThrust(float* p, cudaStream_t s) {
    thrust::fill(thrust::cuda::par_nosync.on(s), p, p + 32, 0.f);
    cudaStreamSynchronize(s);  // WANT
}
void waitsByAPolicyInAVariable(float* p, cudaStream_t s) {
    auto queued = thrust::cuda::par_nosync.on(s);
    thrust::fill(queued, p, p + 32, 0.f);
    cudaStreamSynchronize(s);  // WANT
    thrust::fill(thrust::cuda::par.on(s), p, p + 32, 1.f);
    cudaStreamSynchronize(s);  // WANT hint
}

void leavesItToEveryCaller(float* p) { cudaMemsetAsync(p, 0, 4); }  // WANT hint
void leavesItToSomeCallers(float* p) { cudaMemsetAsync(p, 0, 8); }  // WANT
cudaError_t checksAfterBoth(float* p) {
    leavesItToEveryCaller(p);
    leavesItToSomeCallers(p);
    return cudaGetLastError();
}
void checksNothing(float* p) { leavesItToSomeCallers(p); }

void startsATimer() {
#ifdef PROFILE_PHASES
    cudaDeviceSynchronize();  // WANT hint
#endif
}

#include <library.cuh>
void waitsAgainAfterAssertion(float* p, int got, int wanted, cudaStream_t s) {
    thrust::fill(thrust::cuda::par.on(s), p, p + 32, 0.f);
    ASSERT_SAME(got, wanted);
    cudaStreamSynchronize(s);  // WANT hint
}
int threadsOrUsual(int device) {
    int usual = 1024, none = 0;
    cudaDeviceGetAttribute(&usual, cudaDevAttrMaxThreadsPerMultiProcessor, device);  // WANT hint
    cudaDeviceGetAttribute(&none, cudaDevAttrMultiProcessorCount, device);  // WANT
    return usual * none;
}
int sharesPools(int device) {
    int supported = 0;
    cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device);  // WANT hint
    if (supported == 0) return 0;
    return puts("pools");
}
void waitsForItsKernel(float* p) {
    scale<<<1, 32>>>(p, 1);
    CHECK(cudaGetLastError());
    cudaDeviceSynchronize();  // WANT
}
#define REQUIRE(condition) ((condition) ? (void)0 : abort())
int needsANewGpu(int device) {
    int major = 0, minor = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);  // WANT hint
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);  // WANT
    REQUIRE(major == 10 || major == 12);
    return minor;
}
