__global__ void nothing() {}

int main() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    nothing<<<1, 32, 0, stream>>>();
    cudaDeviceSynchronize();  // FAULT
    nothing<<<1, 32, 0, stream>>>();
    cudaStreamEndCapture(stream, &graph);
}
