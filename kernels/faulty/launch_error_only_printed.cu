#include <cstdio>

__global__ void first() {}
__global__ void second() {}

int main(int argc, char**) {
    first<<<1, 2048 * argc>>>();  // FAULT
    const cudaError_t status = cudaGetLastError();
    if (status != cudaSuccess) printf("Error: %s\n", cudaGetErrorString(status));
    second<<<1, 32>>>();
    return cudaDeviceSynchronize();
}
