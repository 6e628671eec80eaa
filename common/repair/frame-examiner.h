// SPDX-License-Identifier: MIT
// What repair needs to know of each frame.
#pragma once

#include <deque>

#include "common/base/id-table.h"
#include "common/repair/jit-examiner.h"
#include "common/repair/subchain.h"

namespace perfplug {

class FrameExaminer {
public:
    explicit FrameExaminer(Host host);

    void begin(const perfplug_recording& recording) { jit_.begin(recording); }

    struct Known {
        const FrameFacts* facts = nullptr;
        uint8_t context = 0;
        bool starts_subchain = false, is_zero = false, is_marker = false;
    };

    Known of(FrameId id, uint32_t space) {
        const Known known = by_frame_[id];
        return known.facts ? known : learn(id, space);
    }
    // For a frame that the rules treat like the one with these facts, which are more likely cached.
    void share(FrameId id, const FrameFacts& facts) { by_frame_[id].facts = &facts; }
    // Worked out anew, for a frame that a perf map or a jitdump has named.
    const FrameFacts& of_listed(FrameId id, uint32_t space, const JitExaminer::Trace& trace) {
        return facts_.emplace_back(jit_.examine(host_.frame(id), space, trace));
    }

private:
    Known learn(FrameId id, uint32_t space);
    FrameFacts examine(const perfplug_frame& frame, uint32_t space);
    bool is_data(const perfplug_frame& frame, uint32_t space) const;

    Host host_;
    JitExaminer jit_{host_};
    std::deque<FrameFacts> facts_;
    FrameFacts in_data_;
    // Of such noise, rules ask only whether it is zero, and whether it could be an instruction's
    // address.
    static constexpr unsigned widest_alignment = 4;
    std::array<FrameFacts, 1 + widest_alignment> unmapped_;
    IdTable<const FrameFacts*> by_place_;
    IdTable<Known> by_frame_;
};

} // namespace perfplug
