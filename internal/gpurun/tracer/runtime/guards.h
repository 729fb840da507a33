// Guards: a known fill before and behind each cudaMalloc buffer.
#pragma once

#include <algorithm>

#include "state.h"

namespace cuda_lsp {

static void report_damage(Buffer& buffer, int before, int after, const Launch* launch, bool passed) {
    buffer.settled = true;
    Record record("overrun");
    describe(record, buffer);
    record.number("before", before);
    record.number("after", after);
    if (!launch) return;
    record.add(",\"passed\":%s,\"launches\":[", passed ? "true" : "false");
    describe(record, *launch);
    record.add("]");
}

// Reports what follow_launch has found for a buffer. It makes no CUDA call.
static bool collect_damage(Buffer& buffer) {
    const volatile Damage& damage = state->devices[buffer.device].board->damage[buffer.slot];
    const unsigned long long number = damage.launch;
    if (number == 0) return false;
    __sync_synchronize();
    const Launch& launch = state->launches[number % launch_ring];
    report_damage(buffer, damage.before, damage.after, launch.number == number ? &launch : nullptr, damage.passed);
    return true;
}

static void collect_damage() {
    bool damaged = false;
    for (Device& device : state->devices) {
        if (device.board) damaged |= __atomic_exchange_n(&device.board->damaged, 0, __ATOMIC_SEQ_CST);
    }
    if (!damaged) return;
    for (auto& entry : state->buffers) {
        if (entry.second.watched()) collect_damage(entry.second);
    }
}

// Reads the guards from the host, for writes that no followed launch made, such as a library's.
static void measure_damage(const Buffer& buffer, int* before, int* after) {
    Device& device = state->devices[buffer.device];
    auto& copy = device.board->copy;
    *before = *after = 0;
    if (!device.copy(copy[0], buffer.bytes() - guard_bytes, copy[1], buffer.bytes() + buffer.size)) return;
    for (int i = 0; i < guard_bytes; ++i) {
        if (copy[0][guard_bytes - 1 - i] != buffer.fill) *before = i + 1;
        if (copy[1][i] != buffer.fill) *after = i + 1;
    }
}

static void inspect_guards(int ordinal) {
    collect_damage();
    for (auto& entry : state->buffers) {
        Buffer& buffer = entry.second;
        if (!buffer.watched() || buffer.device != ordinal) continue;
        int before, after;
        measure_damage(buffer, &before, &after);
        if (before + after > 0) report_damage(buffer, before, after, nullptr, false);
    }
}

// Gives a new buffer a slot on its device's board, if one is free.
static void reserve_guards(Buffer& buffer) {
    Device* device = current_device(&buffer.device);
    if (!device) return;
    bool* taken = std::find(device->slot_taken, device->slot_taken + guard_slots, false);
    if (taken == device->slot_taken + guard_slots) return;
    *taken = true;
    buffer.slot = taken - device->slot_taken;
    buffer.fill = first_fill + state->guarded++ % fills;
    device->board->damage[buffer.slot].launch = 0;
}

static void release_guards(const Buffer& buffer) {
    if (buffer.slot >= 0) state->devices[buffer.device].slot_taken[buffer.slot] = false;
}

static void fill_guards(Buffer& buffer) {
    Device& device = state->devices[buffer.device];
    const unsigned char* fill = device.board->fill[buffer.fill - first_fill];
    buffer.settled = !device.copy(buffer.bytes() - guard_bytes, fill, buffer.bytes() + buffer.size, fill);
}

}  // namespace cuda_lsp
