// Only the compiler gets this header: the fixtures use these names to show what happens with code that is out of sight.
#pragma once

namespace util { __device__ int div_up(int count, int divisor); }
namespace codec { __device__ int select_bits(const void* words, int i); }
namespace place { __device__ int global_warp_id(); __device__ int local_warp_id(); }
namespace raft { __device__ float blockReduce(float value, char* scratch); }
namespace table { __device__ int count_of(int key); }
template <typename Tile> __device__ int tile_total(const Tile& tile, int value);

#define LOG_DEBUG(format, ...) (void)0
namespace bench { void allocate(float*& data, int count); }
namespace bench { void pool_allocate(float*& data, int count); void pool_deallocate_all(); }
extern __device__ int rowOfUnseenHeader;
#define ASSERT_SAME(a, b) (void)((a) == (b))
#define POOL_ALLOC(address, bytes) cudaMalloc(address, bytes)
void ncclAllReduce(const void* sent, void* received, int count, cudaStream_t stream);
