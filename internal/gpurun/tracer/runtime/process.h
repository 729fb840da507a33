// The tracer's start, and the three ways in which a program ends: by exit, by a crash, or by being stopped.
#pragma once

#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <ucontext.h>

#include <cstdlib>

#include "launches.h"

namespace cuda_lsp {

static pid_t traced_process;
static bool buffers_only;  // under the sanitizer, which needs only to know where each buffer was allocated

// These errors ruin the context, and every later call repeats them.
static bool is_sticky(int status) {
    return status == 214 || status == 220 || status == 226 || status == 700 || status == 702 || status == 710 ||
           (status >= 714 && status <= 719) || status == 721;
}

static void report_fault(int status) {
    state->faulted = true;
    Record record("fault");
    record.add(",\"status\":%d", status);
    if (state->followed > 0) record.number("elapsed", std::chrono::nanoseconds(std::chrono::steady_clock::now() - state->first_launch).count());
    describe_unfinished(record);
    if (!state->skipped) return;
    record.add(",\"skipped\":{\"sampled\":true");
    record.stack(state->skipped->last_stack);
    record.add("}");
}

static void look_for_fault() {
    Unseen unseen;
    for (Device& device : state->devices) {
        const int status = device.ready && !state->faulted ? cudaStreamQuery(device.stream) : cudaSuccess;
        if (is_sticky(status)) report_fault(status);
    }
}

// A program may end without waiting for its kernels, even for one that never ends, so the wait is bounded.
static void await_launches() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    const Launch* launch;
    while (!state->faulted && unfinished(&launch, 1) > 0 && std::chrono::steady_clock::now() < deadline) {
        usleep(200);
        look_for_fault();
    }
}

static void at_exit() {
    if (getpid() != traced_process) return;
    std::lock_guard<std::mutex> locked(state->lock);
    await_launches();
    for (int ordinal = 0; ordinal < max_devices; ++ordinal) {
        if (!state->devices[ordinal].ready) continue;
        Unseen unseen;
        inspect_guards(ordinal);
    }
    for (const auto& failure : state->failures) {
        if (failure.second == 1) continue;
        Record record("repeat");
        record.number("id", failure.first);
        record.number("count", failure.second);
    }
    Record record("exit");
    record.number("unguarded", state->unguarded);
    record.number("followed", state->followed);
}

static uintptr_t interrupted_at(const void* context) {
#if defined(__x86_64__)
    return static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return static_cast<const ucontext_t*>(context)->uc_mcontext.pc;
#else
#error "the generated wrappers rely on the calling conventions of x86-64 and AArch64"
#endif
}

// The state is read without its lock: the process is ending, and the lock's holder may be this thread.
static void on_signal(int number, siginfo_t* info, void* context) {
    if (getpid() == traced_process) {
        Stack stack;
        stack.capture();
        for (int i = 0; i < stack.depth; ++i) {
            // This frame is the instruction itself, not a return address.
            if (reinterpret_cast<uintptr_t>(stack.frames[i]) == interrupted_at(context)) stack.frames[i] = static_cast<char*>(stack.frames[i]) + 1;
        }
        collect_damage();
        Record record("signal");
        record.number("signal", number);
        record.stack(stack);
        describe_unfinished(record);
        if ((number == SIGSEGV || number == SIGBUS) && info->si_code > 0 && info->si_code != SI_KERNEL) {
            const uintptr_t address = reinterpret_cast<uintptr_t>(info->si_addr);
            record.number("address", address);
            const Buffer* buffer = buffer_at(address);
            if (!buffer) buffer = buffer_at(address + 16);  // free() reads just before its pointer
            if (buffer) describe(record, *buffer);
        }
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_signals() {
    static char own_stack[1 << 17];  // for when the program's has overflowed
    const stack_t alternate = {own_stack, 0, sizeof own_stack};
    sigaltstack(&alternate, nullptr);
    struct sigaction action = {}, previous;
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTERM}) {
        if (sigaction(number, nullptr, &previous) == 0 && previous.sa_handler == SIG_DFL) sigaction(number, &action, nullptr);
    }
}

static int find_code(dl_phdr_info* program, size_t, void*) {
    load_bias = program->dlpi_addr;
    for (int i = 0; i < program->dlpi_phnum; ++i) {
        const auto& segment = program->dlpi_phdr[i];
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X)) continue;
        if (!code_start) code_start = load_bias + segment.p_vaddr;
        code_end = load_bias + segment.p_vaddr + segment.p_memsz;
    }
    return 1;  // the program itself comes first
}

// Runs before the program's own static constructors. Without the variable the tracer does nothing at all.
__attribute__((constructor(101))) static void start() {
    buffers_only = getenv("CUDA_LSP_TRACE_BUFFERS") != nullptr;
    const char* variable = buffers_only ? "CUDA_LSP_TRACE_BUFFERS" : "CUDA_LSP_TRACE";
    const char* path = getenv(variable);
    if (!path || (trace_file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) < 0) return;
    unsetenv(variable);
    traced_process = getpid();
    dl_iterate_phdr(find_code, nullptr);
    Stack first;
    first.capture();  // loads the unwinder, which a signal handler must not do
    state = new (calloc(1, sizeof(State))) State;
    setvbuf(stdout, nullptr, _IOLBF, 0);  // as at a terminal: output streams, and survives a crash
    if (!buffers_only) catch_signals();
    Record record("start");
}

// Called after a CUDA call, so that at_exit runs before the runtime's own exit handler.
static void note_use() {
    static const bool noted = [] {
        Record record("use");
        return buffers_only || atexit(at_exit) == 0;
    }();
    (void)noted;
}

}  // namespace cuda_lsp
