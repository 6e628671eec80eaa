// SPDX-License-Identifier: MIT
// Puts an interpreter's frames into a walked chain: each run between its call of the C loop and
// that call's callees. Wherever the two may not belong together, a marker goes between them.
#pragma once

#include "common/runtimes/runtime.h"
#include "plugins/record/live/frame-exchange.h"
#include "plugins/record/live/loop-calls.h"

namespace perfplug::record {

// Calls and runs are both counted from the innermost.
class RunMerge {
public:
    // `is_fair` stands for that of the frames.
    RunMerge(Host host, const Runtime& runtime, std::span<const LoopCall> calls,
             const NamedFrames& named, bool is_fair, perfplug_chain& chain);

    // False if there are more calls than runs.
    bool merge();

private:
    using Run = std::span<const InterpretedFrame>;
    enum class Proof : uint8_t { refuted, lacking, likely, belongs };

    static Proof proof_of(const LoopCall& call, Run run);
    std::optional<int> shift_by_proof() const;
    std::optional<int> find_shift() const;
    const Run* run_of(int call) const;
    int count_unjoined() const;
    bool has_trampoline(const LoopCall& call) const;

    void copy_until(uint32_t index);
    void add_gap(perfplug_reason reason = PERFPLUG_RUNTIME_FRAMES);
    void add_runs(int first, int end);
    void add_call(int number);
    void add_call_without_run(int number);
    void write();

    Host host_;
    const Runtime& runtime_;
    std::span<const LoopCall> calls_;
    const NamedFrames& named_;
    bool is_fair_, is_whole_;
    perfplug_chain& chain_;
    std::vector<Run> runs_;
    std::optional<int> shift_; // from the number of a call to that of its run
    int unjoined_ = 0;         // the innermost calls, whose callees may not be those of their runs

    std::vector<FrameId> merged_;
    uint32_t copied_ = 0, joined_at_ = 0;
};

} // namespace perfplug::record
