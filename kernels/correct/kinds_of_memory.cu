// Managed, stream-ordered, pitched, symbol, texture and very many small allocations, and a device reset.
#include <vector>
#include "common.cuh"

__managed__ int counter;
__constant__ int offset;

__global__ void sample(cudaTextureObject_t texture) { counter = tex1Dfetch<int>(texture, 0) + offset; }

static void use(int* values) {
    CUDA_CHECK(cudaMemset(values, 0, 100 * sizeof(int)));
    add_one<<<1, 128>>>(values, 100);
    CUDA_CHECK(cudaGetLastError());
    EXPECT(first_of(values) == 1);
}

static void use_texture() {
    int* d_values = nullptr;
    CUDA_CHECK(cudaMalloc(&d_values, 100 * sizeof(int)));
    use(d_values);
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {d_values, cudaCreateChannelDesc<int>(), 100 * sizeof(int)};
    const cudaTextureDesc description = {};
    cudaTextureObject_t texture;
    const int six = 6;
    CUDA_CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
    CUDA_CHECK(cudaMemcpyToSymbol(offset, &six, sizeof six));
    sample<<<1, 1>>>(texture);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
    EXPECT(counter == 7);
    CUDA_CHECK(cudaDestroyTextureObject(texture));
    CUDA_CHECK(cudaFreeAsync(d_values, 0));
}

int main() {
    int *managed = nullptr, *ordered = nullptr, *pitched = nullptr, *empty = nullptr, rows[4][100] = {{5}};
    size_t pitch = 0;
    CUDA_CHECK(cudaMallocManaged(&managed, 100 * sizeof(int)));
    CUDA_CHECK(cudaMallocAsync(&ordered, 100 * sizeof(int), 0));
    CUDA_CHECK(cudaMallocPitch(&pitched, &pitch, sizeof rows[0], 4));
    CUDA_CHECK(cudaMalloc(&empty, 0));
    for (int* values : {managed, ordered, pitched}) use(values);
    CUDA_CHECK(cudaMemcpy2D(pitched, pitch, rows, sizeof rows[0], sizeof rows[0], 4, cudaMemcpyHostToDevice));
    EXPECT(first_of(pitched) == 5);
    CUDA_CHECK(cudaFreeAsync(ordered, 0));
    for (int* values : {managed, pitched, empty}) CUDA_CHECK(cudaFree(values));
    use_texture();

    for (int round = 0; round < 2; ++round) {
        std::vector<int*> many(round == 0 ? 5000 : 10);
        for (int*& d_values : many) CUDA_CHECK(cudaMalloc(&d_values, 100 * sizeof(int)));
        use(many.front());
        use(many.back());
        for (int* d_values : many) CUDA_CHECK(cudaFree(d_values));
        CUDA_CHECK(cudaDeviceReset());
    }
}
