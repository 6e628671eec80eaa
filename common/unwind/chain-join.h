// SPDX-License-Identifier: MIT
// A sample may hold the kernel's chain beside its dump. The dump is exact as far as it goes, and
// the chain may go further: past 64 KiB, an untouched page or a switch of stacks.
#pragma once

#include "common/repair/frame-examiner.h"
#include "common/unwind/machine.h"

namespace perfplug {

class ChainJoin {
public:
    ChainJoin(Host host, FrameExaminer& examiner) : host_(host), examiner_(examiner) {}

    // Moves the user frames that the kernel found out of the chain.
    void take_recorded_part(perfplug_chain& chain);
    // Continues a walk that ended in [truncated] along those frames, if they lead on.
    // `frame_pointers` has the value of that register in each frame of the chain.
    void extend(const Arch& arch, const Machine& dump, const perfplug_sample& sample,
                std::span<const Word> frame_pointers, perfplug_chain& chain);

private:
    // A frame record that the kernel read.
    struct Visit {
        uint64_t record = 0;
        size_t entry = 0; // the index of its return address among the recorded frames
    };

    void retrace(const Arch& arch, Machine dump, const perfplug_sample& sample, uint32_t space);
    bool leads_to_root(std::span<const FrameId> callers, uint32_t space);
    void join(perfplug_chain& chain, uint32_t index, std::span<const FrameId> callers) const;

    Host host_;
    FrameExaminer& examiner_;
    std::vector<FrameId> recorded_;
    uint32_t leaf_ = 0; // where the user part starts in the chain
    std::vector<Visit> visits_;
};

} // namespace perfplug
