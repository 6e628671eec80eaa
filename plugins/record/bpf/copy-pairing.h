// SPDX-License-Identifier: MIT
#pragma once

#include <deque>

#include "plugins/record/bpf/long-stacks.h"
#include "plugins/record/live/frame-exchange.h"

namespace perfplug::record {

// What the BPF program copied for one sample.
struct SampleCopies {
    struct Frames {
        std::vector<copied_frame> frames;
        bool is_cut = false;
    };

    std::optional<ExactFrames> exact_frames() const {
        return frames ? std::optional(ExactFrames{frames->frames, frames->is_cut}) : std::nullopt;
    }

    std::optional<Frames> frames;
    LongStacks::Pages pages;
};

// Gives each sample its copies. They name the position that it was about to get in its CPU's
// buffer. If the sample is lost, the kernel's record of that takes the position. Only a sample that
// interrupts the first can take it too, and the thread has not run in between. So a pair is exact.
class CopyPairing {
public:
    struct Counts {
        uint64_t unpaired = 0;
        uint64_t not_kept = 0; // stacks that LongStacks had no room for
    };

    explicit CopyPairing(LongStacks& stacks) : stacks_(stacks) {}

    // A record of the program's ring.
    void add(Bytes record);
    // For each sample of a CPU, in order, once its records have been added.
    SampleCopies take(uint32_t cpu, uint64_t position, int32_t tid);
    const Counts& counts() const { return counts_; }

private:
    struct Waiting {
        uint64_t position = 0;
        int32_t tid = 0;
        SampleCopies copies{};
    };
    struct Cpu {
        LongStacks::Pages pages; // of the stack that is coming in
        std::deque<Waiting> waiting;
    };

    SampleCopies& copies_for(const copy_header& header);

    LongStacks& stacks_;
    HashMap<uint32_t, Cpu> cpus_;
    Counts counts_;
};

} // namespace perfplug::record
