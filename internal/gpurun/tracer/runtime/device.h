// The tracer's share of each GPU: a board that kernels and host both see, and the kernel that follows a launch.
#pragma once

#include <cuda_runtime.h>
#include <sys/mman.h>

#include <cstring>

namespace cuda_lsp {

const int guard_bytes = 4096;
const int guard_slots = 4096;    // live buffers with guards, on each device
const int launch_ring = 8192;    // launches remembered
const int guards_per_check = 32;
const int max_devices = 64;

// Neighbouring buffers get different fills, so that a copy from one guard into another shows.
// Read as floats they are small, so that adding to one shows too.
const int fills = 10;
const int first_fill = 0x31;

struct Damage {
    unsigned long long launch;  // written last; 0 while the guards are whole
    int before, after;          // how far the writes reach from the buffer
    int passed;
};

struct Board {
    unsigned long long finished[launch_ring];
    Damage damage[guard_slots];
    int damaged;
    unsigned char fill[fills][guard_bytes];
    unsigned char copy[2][guard_bytes];
};

struct Check {
    struct Guards {
        const unsigned char* start;
        size_t size;
        short slot;
        unsigned char fill, passed;
    } guards[guards_per_check];
    int count;
    unsigned long long launch;
};

// Runs behind a launch on the same stream, so the host never waits and sees the statuses that it would have seen.
// If the launch faults this kernel never runs, which is how the launch is told from those before it.
__global__ void follow_launch(const Check check, volatile Board* board) {
    if (blockIdx.x == 0 && threadIdx.x == 0) board->finished[check.launch % launch_ring] = check.launch;
    if (blockIdx.x >= check.count) return;

    __shared__ int before, after;
    if (threadIdx.x == 0) before = after = 0;
    __syncthreads();
    const Check::Guards& guards = check.guards[blockIdx.x];
    int reach_before = 0, reach_after = 0;
#pragma unroll 4
    for (int i = threadIdx.x; i < guard_bytes; i += blockDim.x) {
        if (guards.start[-1 - i] != guards.fill) reach_before = i + 1;
        if (guards.start[guards.size + i] != guards.fill) reach_after = i + 1;
    }
    if (reach_before) atomicMax(&before, reach_before);
    if (reach_after) atomicMax(&after, reach_after);
    __syncthreads();

    volatile Damage& damage = board->damage[guards.slot];
    if (threadIdx.x != 0 || before + after == 0 || damage.launch != 0) return;
    damage.before = before;
    damage.after = after;
    damage.passed = guards.passed;
    __threadfence_system();
    damage.launch = check.launch;
    __threadfence_system();
    board->damaged = 1;
}

struct Device {
    bool tried, ready;
    Board* board;  // host memory, so it can still be read after a fault has ruined the context
    Board* board_on_device;
    cudaStream_t stream;
    bool slot_taken[guard_slots];

    // The kernel is loaded here because a lazy load may wait for the program's running kernels.
    bool prepare() {
        if (tried) return ready;
        tried = true;
        if (!board) {
            void* pages = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (pages == MAP_FAILED) return false;
            board = static_cast<Board*>(pages);
            for (int i = 0; i < fills; ++i) memset(board->fill[i], first_fill + i, guard_bytes);
        }
        cudaFuncAttributes attributes;
        ready = cudaFuncGetAttributes(&attributes, follow_launch) == cudaSuccess &&
                cudaHostRegister(board, sizeof(Board), cudaHostRegisterMapped) == cudaSuccess &&
                cudaHostGetDevicePointer(reinterpret_cast<void**>(&board_on_device), board, 0) == cudaSuccess &&
                cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess;
        return ready;
    }

    // Two copies on a stream of our own, which waits for none of the program's work.
    bool copy(void* to_1, const void* from_1, void* to_2, const void* from_2) {
        return cudaMemcpyAsync(to_1, from_1, guard_bytes, cudaMemcpyDefault, stream) == cudaSuccess &&
               cudaMemcpyAsync(to_2, from_2, guard_bytes, cudaMemcpyDefault, stream) == cudaSuccess &&
               cudaStreamSynchronize(stream) == cudaSuccess;
    }
};

// While the tracer calls CUDA itself, its wrappers pass calls straight on.
static thread_local bool inside;

// Keeps the tracer's own CUDA calls from disturbing a stream capture or the thread's last error.
class Unseen {
public:
    Unseen() {
        inside = true;
        last_error_ = cudaPeekAtLastError();
        cudaThreadExchangeStreamCaptureMode(&mode_);
    }

    ~Unseen() {
        cudaThreadExchangeStreamCaptureMode(&mode_);
        if (last_error_ == cudaSuccess && cudaPeekAtLastError() != cudaSuccess) cudaGetLastError();
        inside = false;
    }

private:
    cudaError_t last_error_;
    cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace cuda_lsp
