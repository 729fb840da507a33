// What the tracer remembers of the program's buffers and launches, and how it writes them down.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <vector>

#include "device.h"
#include "record.h"

// Defined with the generated wrappers: what this program's other CUDA calls can bear.
extern "C" const int cuda_lsp_may_follow, cuda_lsp_may_guard;

namespace cuda_lsp {

struct Buffer {
    uintptr_t start;
    size_t size;
    Stack stack;
    int device;
    int slot;  // -1 without guards
    unsigned char fill;
    bool settled;  // reported or being freed: no more checks

    unsigned char* bytes() const { return reinterpret_cast<unsigned char*>(start); }
    bool watched() const { return slot >= 0 && !settled; }
};

struct Launch {
    unsigned long long number;
    Stack stack;
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
    unsigned long thread;
    int device;
    bool sampled;  // stands for a run of launches that were not followed one by one
};

struct Kernel {
    const void* host_function;
    bool measured;
    std::vector<size_t> parameter_sizes;
    unsigned long long launches;
    Stack last_stack;
};

struct State {
    std::mutex lock;
    std::map<uintptr_t, Buffer> buffers;
    std::map<const void*, Kernel> kernels;
    std::map<uint64_t, unsigned long long> failures;  // how often, by stack and status
    Device devices[max_devices];
    Launch launches[launch_ring];
    unsigned long long followed, forgotten, guarded, unguarded;
    Kernel* skipped;  // the last launch, if it was not followed
    std::chrono::steady_clock::time_point first_launch;
    bool many_streams, faulted;
};

// Never destroyed: the program's static destructors may still call CUDA.
static State* state;

static Device* current_device(int* ordinal) {
    if (!cuda_lsp_may_follow || cudaGetDevice(ordinal) != cudaSuccess || *ordinal >= max_devices) return nullptr;
    Device* device = &state->devices[*ordinal];
    return device->prepare() ? device : nullptr;
}

// The end of a buffer counts as inside it.
static Buffer* buffer_at(uintptr_t address) {
    auto next = state->buffers.upper_bound(address);
    if (next == state->buffers.begin()) return nullptr;
    Buffer& buffer = (--next)->second;
    return address - buffer.start <= buffer.size ? &buffer : nullptr;
}

static void describe(Record& record, const Buffer& buffer) {
    record.add(",\"buffer\":{\"address\":%llu", static_cast<unsigned long long>(buffer.start));
    record.number("size", buffer.size);
    record.stack(buffer.stack);
    record.add("}");
}

static void describe(Record& record, const Launch& launch) {
    record.add("{\"sampled\":%s", launch.sampled ? "true" : "false");
    record.triple("grid", launch.grid.x, launch.grid.y, launch.grid.z);
    record.triple("block", launch.block.x, launch.block.y, launch.block.z);
    record.number("shared", launch.shared);
    record.stack(launch.stack);
    record.add("}");
}

// Finds the oldest unfinished launch of each stream and thread.
static int unfinished(const Launch** found, int capacity) {
    int count = 0;
    const unsigned long long last = state->followed;
    unsigned long long number = last > state->forgotten + launch_ring ? last - launch_ring : state->forgotten;
    while (++number <= last && count < capacity) {
        const Launch& launch = state->launches[number % launch_ring];
        const volatile Board* board = state->devices[launch.device].board;
        bool behind = board->finished[number % launch_ring] == number;
        for (int i = 0; i < count; ++i) behind |= found[i]->stream == launch.stream && found[i]->thread == launch.thread;
        if (!behind) found[count++] = &launch;
    }
    return count;
}

static void describe_unfinished(Record& record) {
    const Launch* found[6];
    const int count = unfinished(found, 6);
    record.add(",\"launches\":[");
    for (int i = 0; i < count; ++i) {
        if (i > 0) record.add(",");
        describe(record, *found[i]);
    }
    record.add("]");
}

}  // namespace cuda_lsp
