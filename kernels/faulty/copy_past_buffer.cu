#include <cstdio>

int main() {
    float host[100] = {};
    float* d_a = nullptr;
    cudaMalloc(&d_a, 100);
    cudaMemcpy(d_a, host, sizeof host, cudaMemcpyHostToDevice);  // FAULT
    cudaFree(d_a);
    puts("done");
}
