// The tracer. The linker's --wrap sends the program's CUDA calls here: those below directly,
// and all others through the wrappers that wrappers.go generates.
#include "process.h"

using namespace cuda_lsp;

namespace {

const size_t max_failures = 500;
const unsigned long long max_buffer_records = 20000;

// A copy that this thread is about to make beyond a buffer, and by how many bytes.
thread_local Buffer overshot;
thread_local size_t overshoot;

// This thread's last failed allocation or launch, and its target, by which a second try is known.
thread_local uint64_t setback;
thread_local uintptr_t setback_target;

bool tracing() { return state && !inside && !buffers_only; }

bool is_expected(int status) {
    return status == cudaSuccess || status == cudaErrorNotReady || status == cudaErrorCudartUnloading;
}

struct Call {
    const char* name;
    bool library;  // its status is not a cudaError_t or a CUresult
    uintptr_t first, second;
    const Launch* launch;
    const void* function;

    // The kernel of a launch, or where an allocation's pointer goes.
    uintptr_t target() const { return launch ? reinterpret_cast<uintptr_t>(function) : strstr(name, "lloc") ? first : 0; }
};

int report(int status, const Call& call) {
    note_use();
    const size_t beyond = overshoot;
    overshoot = 0;
    if (status == cudaSuccess && setback && call.target() == setback_target) {
        Record record("retry");
        record.number("id", setback);
        setback = 0;
    }
    if (call.library ? status == 0 : is_expected(status)) return status;

    Stack stack;
    stack.capture();
    std::lock_guard<std::mutex> locked(state->lock);
    collect_damage();
    const bool sticky = !call.library && is_sticky(status);
    if (sticky && !state->faulted) report_fault(status);
    if (call.library) look_for_fault();
    const uint64_t id = stack.hash() + status;
    if (!sticky && call.target()) {
        setback = id;
        setback_target = call.target();
    }
    if ((state->failures.size() >= max_failures && !state->failures.count(id)) || ++state->failures[id] > 1) return status;

    Record record("failure");
    record.add(",\"call\":\"%s\",\"status\":%d,\"faulted\":%s", call.name, status, state->faulted ? "true" : "false");
    record.add(",\"arguments\":[%llu,%llu]", static_cast<unsigned long long>(call.first), static_cast<unsigned long long>(call.second));
    record.number("id", id);
    record.number("followed", state->followed);
    record.number("thread", pthread_self());
    record.stack(stack);
    if (beyond) {
        describe(record, overshot);
        record.number("after", beyond);
    }
    if (call.launch && !sticky) {
        record.add(",\"launches\":[");
        describe(record, *call.launch);
        record.add("]");
        describe_limits(record, call.function);
    }
    return status;
}

cudaError_t report(cudaError_t status, const char* name, const void* first = nullptr, size_t second = 0) {
    report(status, Call{name, false, reinterpret_cast<uintptr_t>(first), second});
    return status;
}

void remember(const Buffer& buffer) {
    if (!buffers_only) {
        state->buffers[buffer.start] = buffer;
    } else if (++state->unguarded <= max_buffer_records) {
        Record record("buffer");
        describe(record, buffer);
    }
}

Buffer new_buffer(size_t size) {
    Buffer buffer = {};
    buffer.size = size;
    buffer.slot = -1;
    buffer.stack.capture();
    return buffer;
}

// A null name marks a graph, which has no configuration to be refused for.
template <typename Real>
cudaError_t launch(const char* name, const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                   cudaStream_t stream, Real real) {
    if (!tracing()) return real();
    Launch launch;
    launch.stack.depth = 0;
    launch.grid = grid;
    launch.block = block;
    launch.shared = shared;
    launch.stream = stream;
    Kernel* kernel = before_launch(launch, function);
    const cudaError_t status = real();
    if (kernel && status == cudaSuccess) {
        launch.stack.capture();
        after_launch(launch, *kernel, arguments);
    }
    report(status, name ? Call{name, false, 0, 0, &launch, function} : Call{"cudaGraphLaunch"});
    return status;
}

}  // namespace

extern "C" {

int cuda_lsp_status(int status, const char* name, int library, uintptr_t first, uintptr_t second) {
    return tracing() ? report(status, Call{name, library != 0, first, second}) : status;
}

void cuda_lsp_allocated(void** result, size_t size) {
    if (!state || inside || size == 0) return;
    Buffer buffer = new_buffer(size);
    buffer.start = reinterpret_cast<uintptr_t>(*result);
    std::lock_guard<std::mutex> locked(state->lock);
    remember(buffer);
}

// CUDA refuses a copy beyond a buffer. To keep that so, such a copy is moved until it overshoots the guard as well.
uintptr_t cuda_lsp_range(uintptr_t address, size_t length) {
    if (!tracing()) return address;
    std::lock_guard<std::mutex> locked(state->lock);
    const Buffer* buffer = buffer_at(address);
    const size_t room = buffer ? buffer->start + buffer->size - address : length;
    if (length <= room) return address;
    overshot = *buffer;
    overshoot = length - room;
    return buffer->slot >= 0 ? address + guard_bytes - (room == 0 && length > 1) : address;
}

// For a free in stream order. A check may still be in flight, so the buffer's slot is not used again.
uintptr_t cuda_lsp_forget(uintptr_t address) {
    if (!tracing()) return address;
    std::lock_guard<std::mutex> locked(state->lock);
    const auto found = state->buffers.find(address);
    if (found == state->buffers.end()) return address;
    collect_damage();
    if (found->second.slot >= 0) address -= guard_bytes;
    state->buffers.erase(found);
    return address;
}

cudaError_t __real_cudaMalloc(void**, size_t);
cudaError_t __wrap_cudaMalloc(void** result, size_t size) {
    if (!state || inside) return __real_cudaMalloc(result, size);
    Buffer buffer = new_buffer(size);
    if (!buffers_only && cuda_lsp_may_guard && result && size > 0 && size < SIZE_MAX / 2) {
        std::lock_guard<std::mutex> locked(state->lock);
        Unseen unseen;
        reserve_guards(buffer);
    }
    const size_t margin = buffer.slot >= 0 ? guard_bytes : 0;
    const cudaError_t status = __real_cudaMalloc(result, size + 2 * margin);
    {
        std::lock_guard<std::mutex> locked(state->lock);
        if (status != cudaSuccess) {
            release_guards(buffer);
        } else if (size > 0) {
            *result = static_cast<char*>(*result) + margin;
            buffer.start = reinterpret_cast<uintptr_t>(*result);
            if (margin) {
                Unseen unseen;
                fill_guards(buffer);
            } else if (!buffers_only) {
                ++state->unguarded;
            }
            remember(buffer);
        }
    }
    return buffers_only ? status : report(status, "cudaMalloc", result, size);
}

cudaError_t __real_cudaFree(void*);
cudaError_t __wrap_cudaFree(void* pointer) {
    if (!tracing()) return __real_cudaFree(pointer);
    std::unique_lock<std::mutex> locked(state->lock);
    const auto found = state->buffers.find(reinterpret_cast<uintptr_t>(pointer));
    if (found == state->buffers.end()) {
        locked.unlock();
        return report(__real_cudaFree(pointer), "cudaFree", pointer);
    }
    Buffer buffer = found->second;
    state->buffers.erase(found);
    int before = 0, after = 0;
    if (buffer.watched()) {
        Unseen unseen;
        measure_damage(buffer, &before, &after);
    }
    locked.unlock();

    // cudaFree waits for the device, and so for the checks that are still in flight.
    const cudaError_t status = __real_cudaFree(buffer.bytes() - (buffer.slot >= 0 ? guard_bytes : 0));
    locked.lock();
    if (buffer.watched() && !collect_damage(buffer) && before + after > 0) report_damage(buffer, before, after, nullptr, false);
    if (status == cudaSuccess) {
        release_guards(buffer);
    } else {
        remember(buffer);
    }
    locked.unlock();
    return report(status, "cudaFree", pointer);
}

cudaError_t __real_cudaDeviceReset();
cudaError_t __wrap_cudaDeviceReset() {
    if (!tracing()) return __real_cudaDeviceReset();
    std::unique_lock<std::mutex> locked(state->lock);
    await_launches();
    int ordinal = max_devices;
    {
        Unseen unseen;
        if (cudaGetDevice(&ordinal) == cudaSuccess && ordinal < max_devices) inspect_guards(ordinal);
    }
    if (ordinal < max_devices) {
        for (auto at = state->buffers.begin(); at != state->buffers.end();) {
            if (at->second.device != ordinal) {
                ++at;
                continue;
            }
            release_guards(at->second);
            at = state->buffers.erase(at);
        }
        state->devices[ordinal].tried = state->devices[ordinal].ready = false;
        state->forgotten = state->followed;
        state->faulted = false;
    }
    locked.unlock();
    return report(__real_cudaDeviceReset(), "cudaDeviceReset");
}

// CUDA 13 launches by handle. The symbols are weak because early CUDA 12 runtimes lack them.
__attribute__((weak)) cudaError_t __real___cudaGetKernel(void**, const void*);
cudaError_t __wrap___cudaGetKernel(void** handle, const void* host_function) {
    const cudaError_t status = __real___cudaGetKernel(handle, host_function);
    if (!tracing()) return status;
    if (status != cudaSuccess) return report(status, "__cudaGetKernel");
    std::lock_guard<std::mutex> locked(state->lock);
    state->kernels[*handle].host_function = host_function;
    return status;
}

#define WRAP_LAUNCH(name, suffix, default_stream)                                                                     \
    __attribute__((weak)) cudaError_t __real_##name##suffix(const void*, dim3, dim3, void**, size_t, cudaStream_t);   \
    cudaError_t __wrap_##name##suffix(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,   \
                                      cudaStream_t stream) {                                                          \
        return launch(#name, function, grid, block, arguments, shared, stream ? stream : default_stream,              \
                      [&] { return __real_##name##suffix(function, grid, block, arguments, shared, stream); });       \
    }

#define WRAP_LAUNCHES(suffix, default_stream)                                                                         \
    WRAP_LAUNCH(cudaLaunchKernel, suffix, default_stream)                                                             \
    WRAP_LAUNCH(__cudaLaunchKernel, suffix, default_stream)                                                           \
    WRAP_LAUNCH(cudaLaunchCooperativeKernel, suffix, default_stream)                                                  \
    cudaError_t __real_cudaLaunchKernelExC##suffix(const cudaLaunchConfig_t*, const void*, void**);                   \
    cudaError_t __wrap_cudaLaunchKernelExC##suffix(const cudaLaunchConfig_t* config, const void* function,            \
                                                   void** arguments) {                                                \
        const auto real = [&] { return __real_cudaLaunchKernelExC##suffix(config, function, arguments); };            \
        if (!config) return real();                                                                                   \
        return launch("cudaLaunchKernelEx", function, config->gridDim, config->blockDim, arguments,                   \
                      config->dynamicSmemBytes, config->stream ? config->stream : default_stream, real);              \
    }                                                                                                                 \
    cudaError_t __real_cudaGraphLaunch##suffix(cudaGraphExec_t, cudaStream_t);                                        \
    cudaError_t __wrap_cudaGraphLaunch##suffix(cudaGraphExec_t graph, cudaStream_t stream) {                          \
        return launch(nullptr, nullptr, dim3(0, 0, 0), dim3(0, 0, 0), nullptr, 0, stream ? stream : default_stream,   \
                      [&] { return __real_cudaGraphLaunch##suffix(graph, stream); });                                 \
    }

WRAP_LAUNCHES(, cudaStreamLegacy)
WRAP_LAUNCHES(_ptsz, cudaStreamPerThread)

}  // extern "C"
