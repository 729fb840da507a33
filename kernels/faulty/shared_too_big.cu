__global__ void stage(float* out) {
    extern __shared__ float tile[];
    tile[threadIdx.x] = 1;
    out[threadIdx.x] = tile[threadIdx.x];
}

int main(int argc, char**) {
    float* d_out = nullptr;
    cudaMalloc(&d_out, 32 * sizeof(float));
    stage<<<1, 32, argc * 60000>>>(d_out);  // FAULT
    cudaFree(d_out);
}
