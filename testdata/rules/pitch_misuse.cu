#include "common.cuh"

template <class T> __global__ void byStride(T* image, size_t stride) { image[blockIdx.x * stride + threadIdx.x] = 1; }
__global__ void byRowPointer(float* image, int stride) { float* row = image + blockIdx.x * stride; row[threadIdx.x] = 1; }
__global__ void byBytes(float* image, size_t pitch) { ((float*)((char*)image + 4 * blockIdx.x * pitch))[threadIdx.x] = 1; }
__global__ void divides(float* image, size_t pitch) { image[blockIdx.x * pitch / sizeof(float) + threadIdx.x] = 1; }
__global__ void firstRow(float* image) { image[threadIdx.x] = 1; }

void asElements(int width, int height) {
    float* image;
    unsigned char* mask;
    size_t pitch, maskPitch;
    CHECK(cudaMallocPitch(&image, &pitch, width * sizeof(float), height));
    CHECK(cudaMallocPitch(&mask, &maskPitch, width, height));
    byStride<<<height, width>>>(image, pitch);  // WANT
    byRowPointer<<<height, width>>>(image, pitch);  // WANT
    byStride<<<height, width>>>(image, pitch / sizeof(float));
    byStride<<<height, width>>>(mask, maskPitch);
    byBytes<<<height / 4, width>>>(image, pitch);
    divides<<<height, width>>>(image, pitch);
    firstRow<<<1, width>>>(image);
    pitch /= sizeof(float);
    byRowPointer<<<height, width>>>(image, pitch);
}
void ignored(float* host, int width, int height) {
    float* image;
    size_t pitch, bytes = width * sizeof(float);
    CHECK(cudaMallocPitch(&image, &pitch, bytes, height));
    CHECK(cudaMemcpy2D(image, pitch, host, bytes, bytes, height, cudaMemcpyHostToDevice));
    byStride<<<height, width>>>(image, width);  // WANT
    CHECK(cudaMemcpy2D(host, bytes, image, bytes, bytes, height, cudaMemcpyDeviceToHost));  // WANT
    CHECK(cudaMemcpy(host, image, bytes * height, cudaMemcpyDeviceToHost));  // WANT
    CHECK(cudaMemcpy(host, image, bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaMemset(image, 0, pitch * height));
}
void flatThroughout(float* host, int width, int height) {
    float* image;
    size_t pitch;
    CHECK(cudaMallocPitch(&image, &pitch, width * sizeof(float), height));
    byStride<<<height, width>>>(image, width);
    CHECK(cudaMemcpy(host, image, width * sizeof(float) * height, cudaMemcpyDeviceToHost));
}
void withoutPadding(int width, int height) {
    float *tested, *aligned;
    size_t pitch, alignedPitch;
    CHECK(cudaMallocPitch(&tested, &pitch, width * sizeof(float), height));
    CHECK(cudaMemset2D(tested, pitch, 0, width * sizeof(float), height));
    if (pitch == width * sizeof(float)) byStride<<<height, width>>>(tested, width);
    CHECK(cudaMallocPitch(&aligned, &alignedPitch, 1024, height));
    CHECK(cudaMemset2D(aligned, alignedPitch, 0, 1024, height));
    byStride<<<height, 256>>>(aligned, 256);
}

struct View { float* texels; size_t pitch; };
__global__ void viewByElements(View view) { view.texels[blockIdx.x * view.pitch + threadIdx.x] = 1; }
__global__ void viewByBytes(View view) { ((float*)((char*)view.texels + blockIdx.x * view.pitch))[threadIdx.x] = 1; }
void inAStruct(int width, int height) {
    View view;
    CHECK(cudaMallocPitch(&view.texels, &view.pitch, width * sizeof(float), height));
    viewByElements<<<height, width>>>(view);  // WANT
    viewByBytes<<<height, width>>>(view);
}
class Canvas {
    float *paint, *depth;
    size_t paintPitch, depthPitch;
public:
    Canvas(int width, int height) {
        CHECK(cudaMallocPitch(&paint, &paintPitch, width * sizeof(float), height));
        CHECK(cudaMallocPitch(&depth, &depthPitch, width * sizeof(float), height));
        depthPitch /= sizeof(float);
    }
    void draw() {
        byRowPointer<<<8, 8>>>(paint, paintPitch);  // WANT
        byRowPointer<<<8, 8>>>(paint, paintPitch / sizeof(float));
        byRowPointer<<<8, 8>>>(depth, depthPitch);
        divides<<<8, 8>>>(paint, paintPitch);
    }
};
