// One thread captures and replays a graph while others launch on their own default streams.
#include <thread>
#include <vector>
#include "common.cuh"

static void work(int* d_values) {
    for (int step = 0; step < 3000; ++step) add_one<<<3, 256, 0, cudaStreamPerThread>>>(d_values, 611);
    CUDA_CHECK(cudaGetLastError());
}

int main() {
    std::vector<int*> buffers(5);
    for (int*& d_values : buffers) {
        CUDA_CHECK(cudaMalloc(&d_values, 611 * sizeof(int)));
        CUDA_CHECK(cudaMemset(d_values, 0, 611 * sizeof(int)));
    }
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CUDA_CHECK(cudaDeviceSynchronize());
    CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    std::vector<std::thread> threads;
    for (int i = 1; i < 5; ++i) threads.emplace_back(work, buffers[i]);
    for (int node = 0; node < 3; ++node) add_one<<<3, 256, 0, stream>>>(buffers[0], 611);
    CUDA_CHECK(cudaGetLastError());
    for (std::thread& thread : threads) thread.join();
    CUDA_CHECK(cudaStreamEndCapture(stream, &graph));

    size_t nodes = 0;
    CUDA_CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
    CUDA_CHECK(cudaGraphInstantiate(&instance, graph, 0));
    for (int replay = 0; replay < 10; ++replay) CUDA_CHECK(cudaGraphLaunch(instance, stream));
    CUDA_CHECK(cudaDeviceSynchronize());
    EXPECT(nodes == 3 && first_of(buffers[0]) == 30 && first_of(buffers[4]) == 3000);
    for (int* d_values : buffers) CUDA_CHECK(cudaFree(d_values));
}
