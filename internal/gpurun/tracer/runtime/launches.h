// Follows launches, and says why one was refused.
#pragma once

#include <dlfcn.h>
#include <pthread.h>

#include "guards.h"

namespace cuda_lsp {

// Following costs about as much as an empty launch, so a kernel that is launched very often is only sampled.
const unsigned long long followed_in_full = 2000;
const unsigned long long sample_period = 61;

// Drivers before CUDA 12.4 cannot list a kernel's parameters.
static void measure_parameters(Kernel& kernel) {
    kernel.measured = true;
    using ParameterInfo = int (*)(cudaFunction_t, size_t, size_t*, size_t*);
    static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    static const auto parameter_info = reinterpret_cast<ParameterInfo>(driver ? dlsym(driver, "cuFuncGetParamInfo") : nullptr);
    cudaFunction_t function;
    if (!parameter_info || !kernel.host_function || cudaGetFuncBySymbol(&function, kernel.host_function) != cudaSuccess) return;
    size_t offset, size;
    while (parameter_info(function, kernel.parameter_sizes.size(), &offset, &size) == 0) kernel.parameter_sizes.push_back(size);
}

static void add_guards(Check& check, const Buffer* buffer, int device, bool passed) {
    if (!buffer || !buffer->watched() || buffer->device != device || check.count == guards_per_check) return;
    for (int i = 0; i < check.count; ++i) {
        if (check.guards[i].slot == buffer->slot) return;
    }
    check.guards[check.count++] = {buffer->bytes(), buffer->size, static_cast<short>(buffer->slot), buffer->fill, passed};
}

// A launch answers for the buffers among its arguments; and for others while no other stream can have written them.
static void choose_guards(Check& check, const Kernel& kernel, void** arguments, int device) {
    for (size_t i = 0; arguments && i < kernel.parameter_sizes.size(); ++i) {
        for (size_t at = 0; at + sizeof(uintptr_t) <= kernel.parameter_sizes[i]; at += sizeof(uintptr_t)) {
            uintptr_t word;
            memcpy(&word, static_cast<const char*>(arguments[i]) + at, sizeof word);
            add_guards(check, buffer_at(word), device, true);
        }
    }
    if (state->many_streams || state->buffers.size() > 4 * guards_per_check) return;
    for (const auto& entry : state->buffers) add_guards(check, &entry.second, device, false);
}

static void follow(Launch launch, const Kernel& kernel, void** arguments) {
    const Launch& previous = state->launches[state->followed % launch_ring];
    const bool own_stream = launch.stream == cudaStreamPerThread;
    state->many_streams |= state->followed > 0 && (previous.stream != launch.stream || (own_stream && previous.thread != launch.thread));

    if (state->followed == 0) state->first_launch = std::chrono::steady_clock::now();
    Check check = {};
    check.launch = launch.number = ++state->followed;
    state->launches[launch.number % launch_ring] = launch;
    choose_guards(check, kernel, arguments, launch.device);
    follow_launch<<<std::max(check.count, 1), 256, 0, launch.stream>>>(check, state->devices[launch.device].board_on_device);
}

// Decides whether to follow a launch that is about to be made. Work that is being captured is left alone.
static Kernel* before_launch(Launch& launch, const void* function) {
    std::lock_guard<std::mutex> locked(state->lock);
    Kernel& kernel = state->kernels[function];
    if (!kernel.host_function) kernel.host_function = function;
    launch.sampled = ++kernel.launches > followed_in_full;
    if (launch.sampled && kernel.launches % sample_period != 0) {
        state->skipped = &kernel;
        return nullptr;
    }

    Unseen unseen;
    cudaStreamCaptureStatus capture;
    if (cudaStreamIsCapturing(launch.stream, &capture) != cudaSuccess || capture != cudaStreamCaptureStatusNone) return nullptr;
    if (!current_device(&launch.device)) return nullptr;
    collect_damage();
    launch.thread = pthread_self();
    if (state->skipped && !launch.sampled) {
        // Draw a line under the launches that were skipped, so that this one is not blamed for them.
        Launch skipped = launch;
        skipped.sampled = true;
        skipped.stack = state->skipped->last_stack;
        follow(skipped, *state->skipped, nullptr);
    }
    state->skipped = nullptr;
    return &kernel;
}

static void after_launch(const Launch& launch, Kernel& kernel, void** arguments) {
    std::lock_guard<std::mutex> locked(state->lock);
    Unseen unseen;
    if (!kernel.measured && arguments) measure_parameters(kernel);
    kernel.last_stack = launch.stack;
    follow(launch, kernel, arguments);
}

// The runtime's last error is the refusal now, and stays so because these queries succeed.
static void describe_limits(Record& record, const void* function) {
    Unseen unseen;
    int device = 0;
    cudaFuncAttributes kernel;
    if (cudaGetDevice(&device) != cudaSuccess) return;
    if (cudaFuncGetAttributes(&kernel, state->kernels[function].host_function) != cudaSuccess) return;
    const auto limit = [device](cudaDeviceAttr attribute) {
        int value = 0;
        cudaDeviceGetAttribute(&value, attribute, device);
        return value;
    };
    record.add(",\"limits\":{\"threads\":%d", limit(cudaDevAttrMaxThreadsPerBlock));
    record.triple("block", limit(cudaDevAttrMaxBlockDimX), limit(cudaDevAttrMaxBlockDimY), limit(cudaDevAttrMaxBlockDimZ));
    record.triple("grid", limit(cudaDevAttrMaxGridDimX), limit(cudaDevAttrMaxGridDimY), limit(cudaDevAttrMaxGridDimZ));
    record.number("registers", limit(cudaDevAttrMaxRegistersPerBlock));
    record.number("sharedOptIn", limit(cudaDevAttrMaxSharedMemoryPerBlockOptin));
    record.number("kernelThreads", kernel.maxThreadsPerBlock);
    record.number("kernelRegisters", kernel.numRegs);
    record.number("kernelStaticShared", kernel.sharedSizeBytes);
    record.number("kernelDynamicShared", kernel.maxDynamicSharedSizeBytes);
    record.add("}");
}

}  // namespace cuda_lsp
