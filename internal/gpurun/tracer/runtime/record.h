// The trace file: one JSON object a line, read by record.go. Nothing here allocates, so a signal handler may use it.
#pragma once

#include <execinfo.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdint>
#include <cstdio>

namespace cuda_lsp {

static int trace_file = -1;
static uintptr_t load_bias, code_start, code_end;

struct Stack {
    static const int capacity = 48;
    int depth;
    void* frames[capacity];

    __attribute__((always_inline)) void capture() { depth = backtrace(frames, capacity); }

    uint64_t hash() const {
        uint64_t sum = 0;
        for (int i = 0; i < depth; ++i) sum = sum * 1099511628211u + reinterpret_cast<uintptr_t>(frames[i]);
        return sum;
    }
};

class Record {
public:
    explicit Record(const char* kind) { add("{\"kind\":\"%s\"", kind); }

    ~Record() {
        add("}\n");
        if (write(trace_file, text_, length_) < 0) trace_file = -1;
    }

    __attribute__((format(printf, 2, 3))) void add(const char* format, ...) {
        va_list values;
        va_start(values, format);
        const int added = vsnprintf(text_ + length_, sizeof text_ - length_, format, values);
        va_end(values);
        if (added > 0 && length_ + added < sizeof text_) length_ += added;
    }

    void number(const char* key, unsigned long long value) { add(",\"%s\":%llu", key, value); }

    void triple(const char* key, unsigned x, unsigned y, unsigned z) { add(",\"%s\":[%u,%u,%u]", key, x, y, z); }

    // Only the program's own frames have line information. A return address lies just after its call.
    void stack(const Stack& stack) {
        add(",\"stack\":[");
        const char* comma = "";
        for (int i = 0; i < stack.depth; ++i) {
            const uintptr_t address = reinterpret_cast<uintptr_t>(stack.frames[i]);
            if (address < code_start || address >= code_end) continue;
            add("%s%llu", comma, static_cast<unsigned long long>(address - 1 - load_bias));
            comma = ",";
        }
        add("]");
    }

private:
    char text_[8192];
    size_t length_ = 0;
};

}  // namespace cuda_lsp
