// SPDX-License-Identifier: MIT
// For a runtime that keeps frames in its own memory, as CPython, Ruby and PHP do. They change
// within microseconds, so they are copied first and named afterwards.
#pragma once

#include "common/runtimes/frame-list.h"
#include "common/runtimes/live-name.h"
#include "common/runtimes/loaded-runtime.h"

namespace perfplug {

struct InterpretedFrame {
    SharedName name{}; // null if it did not verify
    // It is the outermost of those that one call of the interpreter's C loop runs.
    bool starts_run = false;
    // Then, where the interpreter tells: an address inside that call's C frame.
    uint64_t on_native_stack = 0;
};

// Its functions throw Unverified or OutOfBounds if the memory makes no sense.
class InterpreterReader {
public:
    virtual ~InterpreterReader() = default;

    // Nothing if the interpreter has no state for that thread, or none yet. The thread goes by its
    // id in its own namespace, and by its stack pointer.
    virtual std::optional<frame_list> list_of(int32_t inner_tid, uint64_t stack_pointer) = 0;
    // Innermost first, both. It leaves out those that are only the interpreter's bookkeeping.
    virtual std::vector<InterpretedFrame> name(std::span<const copied_frame> frames) = 0;
    // Whether the C loop is at this address of the process.
    virtual bool is_in_loop(uint64_t address) = 0;
};

} // namespace perfplug
