#pragma once
#include <cuda_runtime.h>

namespace at::cuda {
struct CUDAStream {
    operator cudaStream_t() const;
    cudaStream_t stream() const;
};
CUDAStream getCurrentCUDAStream();
CUDAStream getDefaultCUDAStream();
CUDAStream getStreamFromPool();
}  // namespace at::cuda
