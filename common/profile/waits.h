// SPDX-License-Identifier: MIT
// Reads the stack of a thread that was not running: what it waited for, where, and who woke it.
#pragma once

#include <memory>

#include "common/plugin/host.h"
#include "common/profile/labels.h"

namespace perfplug {

// A function at a frame, which may be an inlined one.
struct StackPlace {
    uint32_t index = 0; // in the stack, from its leaf
    const perfplug_symbol* function = nullptr;
};

struct Wait {
    perfplug_state kind = PERFPLUG_NO_STATE;
    bool is_idle = false; // it waited for work
    // The program's function that blocked: in its own language, and no library's wrapper.
    StackPlace blocked{};
};

struct Waker {
    enum Kind { thread, unrecorded_thread, interrupt, thread_or_interrupt };
    Kind kind;
    std::span<const FrameId> frames; // those that tell of the wake-up
};

// "running", "waiting for a CPU", "lock"...; "" for no state.
const char* state_name(uint64_t state);

class WaitReader {
public:
    explicit WaitReader(Host host);
    ~WaitReader();

    // For a tally that is asleep.
    Wait read_wait(const perfplug_tally& tally);
    Waker read_waker(const perfplug_tally& waker);
    // The function at `place` and up to `callers` more, without wrappers and nameless ones.
    std::vector<FunctionIdentity> functions_from(std::span<const FrameId> frames, StackPlace place,
                                                 size_t callers);
    // Without the scheduler's and the tracer's at the leaf.
    std::span<const FrameId> without_scheduler(std::span<const FrameId> frames);

private:
    struct Facts;
    struct Patterns;
    struct Search;

    const Facts& facts_of(FrameId frame, const perfplug_symbol& function);
    const Facts& facts_of(FrameId frame);
    perfplug_state kind_in_kernel(std::span<const FrameId> frames);
    std::vector<StackPlace> program_functions(std::span<const FrameId> frames, size_t start);

    Host host_;
    std::unique_ptr<Patterns> patterns_;
};

} // namespace perfplug
