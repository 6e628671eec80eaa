// SPDX-License-Identifier: MIT
// For a runtime whose frames are on the native stack, as HotSpot's and V8's are. The sample has a
// copy of that. The rest is read from the process, some 30 ms later.
#pragma once

#include "common/machine/abi.h"
#include "common/machine/frame-shape.h"
#include "common/runtimes/live-name.h"
#include "common/runtimes/loaded-runtime.h"
#include "common/unwind/machine.h"

namespace perfplug {

class BinaryIndex;

struct FrameRegisters {
    Word pc{}, stack_pointer{}, frame_pointer{};
    Word link{}; // where there is such a register, and it is known
};

// Where a walk has got to.
struct NativeFrame : FrameRegisters {
    const Abi& abi;
    // The copy of the stack. Its other registers are this frame's only if it was interrupted.
    Machine& machine;
    bool was_interrupted; // else the pc is a return address
    bool is_in_file;      // that we have
    int32_t tid;
    uint64_t time;
    // Its file, which may be mapped more than once, and its address there.
    const BinaryIndex* file = nullptr;
    uint64_t address_in_file = 0;
    bool is_generated = true; // rather than in a file, even one that we lack
};

// Generated code that only a perf map or a jitdump has named. A walk judges it as it would a
// file's.
struct ListedFrame {
    uint64_t edition = 0;                               // differs for other code at that address
    std::function<std::optional<FrameShape>()> trace{}; // by its instructions, if they tell
};

struct FrameStep {
    SharedName name{};       // null leaves the frame as it is
    FrameRegisters caller{}; // without a pc, the walk goes on from this frame as it would have
    bool is_root = false;
    // Why a marker follows: this frame lacks its name, or callers may have been skipped.
    perfplug_reason gap = PERFPLUG_NO_REASON;
    bool is_cut = false;                 // the copy of the stack ends before this frame does
    const ListedFrame* listed = nullptr; // with a name; it lasts until the next step
    bool shares_callers_frame = false;   // it was jumped to, and may add nothing to the stack
    bool is_placeholder = false;         // a perf map may have a better name
};

class FrameReader {
public:
    virtual ~FrameReader() = default;
    // Is asked about every frame of a sample, leaf first. Nothing if it is not the runtime's. A
    // reader that throws Unverified or OutOfBounds leaves a marked gap.
    virtual std::optional<FrameStep> step(const NativeFrame& frame) = 0;
};

} // namespace perfplug
