#include "common.cuh"

void launches(float* p, cudaStream_t s, cudaGraph_t* graph) {
    scale<<<1, 32>>>(p, 1);  // WANT
    scale<<<1, 32>>>(p, 2);  // WANT
    CHECK(cudaGetLastError());
    scale<<<1, 32>>>(p, 3);  // WANT
    CHECK(cudaDeviceSynchronize());
    scale<<<1, 32>>>(p, 4);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    scale<<<1, 32>>>(p, 5);
    cudaError_t status = cudaGetLastError();
    if (status != cudaSuccess) return;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
    scale<<<1, 32, 0, s>>>(p, 6);
    CHECK(cudaStreamEndCapture(s, graph));
}
