// SPDX-License-Identifier: MIT
// The calls of an interpreter's C loop on a sample's stack, and what each of them holds.
#pragma once

#include "common/runtimes/interpreter-reader.h"
#include "common/unwind/walker.h"

namespace perfplug::record {

class LiveInterpreter;

struct LoopCall {
    uint32_t index = 0; // in the chain
    // Its C frame. Both are 0 beyond the dump.
    uint64_t start = 0, end = 0;
    std::vector<uint64_t> registers{}, slots{}; // the second are the words of its C frame
    uint32_t core_frames = 0;                   // its callees that only run the instructions for it

    void add_registers(const NativeFrame& frame);
    bool contains(uint64_t address) const { return address >= start && address < end; }
};

// It listens in on a walk, which alone knows each frame's registers.
class LoopFinder final : public FrameReader {
public:
    LoopFinder(LiveInterpreter& interpreter, FrameReader& others)
        : interpreter_(interpreter), others_(others) {}

    std::optional<FrameStep> step(const NativeFrame& frame) override;
    // After the walk. Innermost first.
    std::vector<LoopCall> calls_in(const Host& host, const perfplug_chain& chain,
                                   const Walker& walker);

private:
    LiveInterpreter& interpreter_;
    FrameReader& others_;
    std::vector<LoopCall> seen_; // with no more than their starts and registers
    LoopCall next_;
};

} // namespace perfplug::record
