#include "common.cuh"

void wrong(int n) {
    std::vector<float> host(n);
    float *d, *e, total;
    CHECK(cudaMalloc(&d, n * sizeof(float)));
    CHECK(cudaMalloc(&e, n * sizeof(float)));
    CHECK(cudaMemcpy(d, &host[0], 4, cudaMemcpyDeviceToHost));  // WANT
    CHECK(cudaMemcpy(&e, host.data(), 4, cudaMemcpyHostToDevice));  // WANT
    scale<<<1, 32>>>(d, n);
    CHECK(cudaMemcpy(d, &total, 4, cudaMemcpyDeviceToHost));  // WANT
    CHECK(cudaMemcpy(host.data(), d, 4, cudaMemcpyHostToDevice));  // WANT
    CHECK(cudaMemcpy(e, d, 4, cudaMemcpyHostToDevice));  // WANT warning
}

class Table {
    float *host_, *device_;
public:
    Table() {
        host_ = new float[4];
        CHECK(cudaMalloc(&device_, 16));
    }
    void upload() { CHECK(cudaMemcpy(device_, host_, 16, cudaMemcpyDeviceToDevice)); }  // WANT
    void download() { CHECK(cudaMemcpy(host_, device_, 16, cudaMemcpyDeviceToHost)); }
};

void right(float* unknown, bool onDevice) {
    float *managed, *either, host[4];
    CHECK(cudaMallocManaged(&managed, 16));
    if (onDevice) CHECK(cudaMalloc(&either, 16)); else either = (float*)malloc(16);
    CHECK(cudaMemcpy(managed, host, 16, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(host, managed, 16, cudaMemcpyHostToHost));
    CHECK(cudaMemcpy(unknown, host, 16, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(either, host, 16, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(host, either, 16, cudaMemcpyDefault));
}

void pinnedForDevice(const float* unknown) {
    float* pinned;
    CHECK(cudaMallocHost(&pinned, 16));
    CHECK(cudaMemcpy(pinned, unknown, 16, cudaMemcpyHostToDevice));  // WANT strict
}

template <class T> struct OnDevice : std::allocator<T> {
    template <class U> struct rebind { using other = OnDevice<U>; };
    T* allocate(size_t);
};
using DeviceFloats = std::vector<float, OnDevice<float>>;
template <class T> using DeviceArray = std::vector<T, OnDevice<T>>;
void allocators(const float* unknown) {
    std::vector<float, OnDevice<float>> spelled(4);
    DeviceFloats aliased(4);
    DeviceArray<float> templated(4);
    std::vector<float, std::allocator<float>> standard(4);
    CHECK(cudaMemcpy(spelled.data(), unknown, 16, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(&aliased[0], unknown, 16, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(templated.data(), unknown, 16, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(standard.data(), unknown, 16, cudaMemcpyHostToDevice));  // WANT
}

void uploadsBackwards(float* h, int n) {
    float *input, *output;
    CHECK(cudaMalloc(&input, n * sizeof(float)));
    CHECK(cudaMalloc(&output, n * sizeof(float)));
    CHECK(cudaMemcpy(h, input, n * sizeof(float), cudaMemcpyDeviceToHost));  // WANT warning
    scale<<<1, 32>>>(input, n);
    scale<<<1, 32>>>(output, n);
    CHECK(cudaMemcpy(h, output, n * sizeof(float), cudaMemcpyDeviceToHost));
    scale<<<1, 32>>>(output, n);
}

template <typename T> struct device_uvector { T* data(); };
void fromAContainer(device_uvector<float>& v, float* h) {
    CHECK(cudaMemcpy(h, v.data(), 16, cudaMemcpyHostToDevice));  // WANT warning
    CHECK(cudaMemcpy(h, v.data(), 16, cudaMemcpyDeviceToHost));
}

void byTheirNames(float* d_sums, float* hostSums, float* sums, size_t bytes) {
    CHECK(cudaMemcpy(d_sums, hostSums, bytes, cudaMemcpyDeviceToHost));  // WANT warning
    CHECK(cudaMemcpy(d_sums, hostSums, bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d_sums, sums, bytes, cudaMemcpyDeviceToHost));
}
