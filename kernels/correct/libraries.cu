// cuBLAS, Thrust and the driver API on the same buffers.
#include <cublas_v2.h>
#include <cuda.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include "common.cuh"

int main() {
    const int n = 61;
    const float one = 1, zero = 0;
    thrust::device_vector<float> a(n * n, 1.0f), c(n * n);
    cublasHandle_t handle;
    EXPECT(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.data().get(), n, a.data().get(), n, &zero,
                       c.data().get(), n) == CUBLAS_STATUS_SUCCESS);
    EXPECT(thrust::reduce(c.begin(), c.end()) == n * n * n);
    EXPECT(cublasDestroy(handle) == CUBLAS_STATUS_SUCCESS);

    thrust::device_vector<int> keys(100001);
    thrust::sequence(keys.rbegin(), keys.rend());
    thrust::sort(keys.begin(), keys.end());
    EXPECT(cuMemsetD32(reinterpret_cast<CUdeviceptr>(keys.data().get()), 7, 1) == CUDA_SUCCESS);
    EXPECT(keys[0] == 7 && keys[100000] == 100000);
}
