// A first program, with three faults that CUDA would say nothing about.
#include <cstdio>

__global__ void square(int* values, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = i * i;  // FAULT
}

int main() {
    const int n = 1000;
    int *values, last;
    cudaMalloc(&values, n * sizeof(int));
    square<<<(n + 255) / 256, 256>>>(values, n);
    if (cudaMemcpy(&last, values + n - 1, sizeof last, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
    printf("%d\n", last);
    cudaFree(values);
}
