// The vector add with no bounds guard: 768 threads work on 611 elements, and the sums still come out right.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cuda_runtime.h>

#define CUDA_CHECK(call)                                                           \
    do {                                                                           \
        const cudaError_t status = (call);                                         \
        if (status != cudaSuccess) {                                               \
            fprintf(stderr, "CUDA error %s:%d: %s: %s\n", __FILE__, __LINE__,      \
                    #call, cudaGetErrorString(status));                            \
            exit(EXIT_FAILURE);                                                    \
        }                                                                          \
    } while (0)

__global__ void add(const float* a, const float* b, float* sum, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    sum[i] = a[i] + b[i];  // FAULT
}

int main() {
    const int n = 611;
    const size_t bytes = n * sizeof(float);
    std::vector<float> a(n), b(n), sum(n);
    for (int i = 0; i < n; ++i) {
        a[i] = 1.0f + i;
        b[i] = 2.0f * i;
    }

    float *d_a = nullptr, *d_b = nullptr, *d_sum = nullptr;
    CUDA_CHECK(cudaMalloc(&d_a, bytes));
    CUDA_CHECK(cudaMalloc(&d_b, bytes));
    CUDA_CHECK(cudaMalloc(&d_sum, bytes));
    CUDA_CHECK(cudaMemcpy(d_a, a.data(), bytes, cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(d_b, b.data(), bytes, cudaMemcpyHostToDevice));

    const int threads = 256;
    const int blocks = (n + threads - 1) / threads;
    add<<<blocks, threads>>>(d_a, d_b, d_sum, n);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());

    CUDA_CHECK(cudaMemcpy(sum.data(), d_sum, bytes, cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaFree(d_a));
    CUDA_CHECK(cudaFree(d_b));
    CUDA_CHECK(cudaFree(d_sum));

    for (int i = 0; i < n; ++i) {
        if (sum[i] != a[i] + b[i]) {
            printf("sum[%d] is %g, not %g\n", i, sum[i], a[i] + b[i]);
            return EXIT_FAILURE;
        }
    }
    printf("all %d sums are right\n", n);
    return EXIT_SUCCESS;
}
