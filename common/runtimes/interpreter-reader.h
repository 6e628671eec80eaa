// SPDX-License-Identifier: MIT
// For a runtime that keeps frames in its own memory, as CPython, Ruby and PHP do. They change
// within microseconds, so they are copied first and named afterwards.
//
// A run is the frames that one call of the interpreter's C loop works on. In the stack, it goes
// between that call and the call's C callees.
#pragma once

#include <array>
#include <optional>

#include "common/runtimes/frame-list.h"
#include "common/runtimes/live-name.h"
#include "common/runtimes/loaded-runtime.h"

namespace perfplug {

// A thread in user space, as a sample found it.
struct ThreadRegisters {
    uint64_t pc = 0, stack_pointer = 0;
    std::array<uint64_t, 33> by_number{}; // as in <asm/perf_regs.h>; 0 if not sampled
};

struct FrameCopy {
    std::span<const copied_frame> frames; // innermost first
    const ThreadRegisters& registers;
    // It was made in the sample's interrupt. Else it is later than the registers, and may be torn.
    bool is_exact = false;
    bool is_cut = false;     // the outermost frames are missing
    bool is_overdue = false; // its sample has waited, maybe since before any copy was made
};

struct InterpretedFrame {
    // The values from `first` to `last`.
    struct Values {
        uint64_t first = 0, last = 0;
        bool may_linger = false; // from an earlier frame: one such must be in a register
    };

    SharedName name{}; // null if it did not verify, which leaves a marked gap
    // It is the outermost of its run.
    bool starts_run = false;
    // Then, where the interpreter tells: an address inside the C frame of that run's call.
    uint64_t on_native_stack = 0;
    // While this is the innermost of its run, the loop keeps one of each of these in a register or
    // on the stack: the frame's address, say, and a pointer to its instruction. Those that are 0
    // don't count. A late copy is joined to C callees only if the sample holds them.
    std::array<Values, 2> held_by_loop{};
};

// For frames that are older than any call of the loop on this stack, as a C function's that started
// the thread. They count as part of the outermost run.
inline void extend_outermost_run(std::span<InterpretedFrame> frames) {
    const auto start = std::find_if(frames.rbegin(), frames.rend(),
                                    [](const InterpretedFrame& frame) { return frame.starts_run; });
    if (start != frames.rend()) std::swap(start->starts_run, frames.back().starts_run);
}

// Any thread may call these, but only one at a time. They throw Unverified or OutOfBounds if the
// memory makes no sense.
class InterpreterReader {
public:
    virtual ~InterpreterReader() = default;

    // Nothing if the interpreter has no state for that thread, or none yet. The thread goes by its
    // id in its own namespace. It is asked again whenever its list leads to nothing that verifies.
    virtual std::optional<frame_list> list_of(int32_t inner_tid,
                                              const ThreadRegisters& registers) = 0;
    // Optional: one list that serves every thread of the process and of its forks, usually from the
    // thread pointer. It is asked for after list_of() has found one.
    virtual std::optional<frame_list> list_of_any_thread() { return std::nullopt; }
    // Innermost first. It leaves out those that are only the interpreter's bookkeeping. It comes
    // right after the copy. If it throws for a late copy, that was torn, and another is made.
    virtual std::vector<InterpretedFrame> name(const FrameCopy& copy) = 0;
    // Whether the C loop is at this address of the process: the function that is on the stack once
    // for each run. It reads no memory, and is asked about every frame, even while another
    // thread calls the rest.
    virtual bool is_in_loop(uint64_t address) const = 0;
    // Likewise, where the loop leaves the instructions to another function. That function holds
    // what the loop would, and so does generated code that either enters.
    virtual bool is_in_core(uint64_t /*address*/) const { return false; }
};

} // namespace perfplug
