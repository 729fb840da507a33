// The vector add as it is often first written: no status is checked and the kernel has no bounds guard.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cuda_runtime.h>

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
    cudaMalloc(&d_a, bytes);
    cudaMalloc(&d_b, bytes);
    cudaMalloc(&d_sum, bytes);
    cudaMemcpy(d_a, a.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(d_b, b.data(), bytes, cudaMemcpyHostToDevice);

    const int threads = 256;
    const int blocks = (n + threads - 1) / threads;
    add<<<blocks, threads>>>(d_a, d_b, d_sum, n);

    cudaMemcpy(sum.data(), d_sum, bytes, cudaMemcpyDeviceToHost);
    cudaFree(d_a);
    cudaFree(d_b);
    cudaFree(d_sum);

    for (int i = 0; i < n; ++i) {
        if (sum[i] != a[i] + b[i]) {
            printf("sum[%d] is %g, not %g\n", i, sum[i], a[i] + b[i]);
            return EXIT_FAILURE;
        }
    }
    printf("all %d sums are right\n", n);
    return EXIT_SUCCESS;
}
