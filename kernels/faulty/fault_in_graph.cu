#include "check.h"

__global__ void scale(float* x) {
    x[blockIdx.x * blockDim.x + threadIdx.x] *= 2;  // FAULT
}

int main() {
    float* d_x = nullptr;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CUDA_CHECK(cudaMalloc(&d_x, 1000 * sizeof(float)));
    CUDA_CHECK(cudaStreamCreate(&stream));
    CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    scale<<<4, 256, 0, stream>>>(d_x);
    CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
    CUDA_CHECK(cudaGraphInstantiate(&instance, graph, 0));
    CUDA_CHECK(cudaGraphLaunch(instance, stream));
    CUDA_CHECK(cudaStreamSynchronize(stream));
}
