// SPDX-License-Identifier: MIT
// Repair for architectures whose chain is a linked list of (frame pointer, return address) pairs.
// The kernel can't see a function that has not linked a pair in: the next one that it finds is an
// ancestor's, and names that ancestor's caller.
#pragma once

#include "common/repair/subchain.h"

namespace perfplug {

// From CFI's word on whether the frame pointer was saved, and the instructions' `Holds` bits.
FrameState frame_state(bool is_saved, uint8_t holds);

struct FrameRecords {
    // Frames after a signal trampoline that are no return address, such as a saved link register.
    uint32_t stale_after_signal = 0;
    // The frame at which the list begins, if the architecture has dealt with those before it.
    uint32_t first = 0;
    // Whether the kernel has added the leaf's return address, though no record holds it.
    Certainty has_leafs_caller = Certainty::no;
};

void repair_frame_records(Subchain& subchain, FrameRecords records);

// For a kernel part, whose exception frames follow no rule: mends the leaf's caller alone.
void repair_leaf_record(Subchain& subchain);

std::string_view describe_frame_records(FrameRule rule);

} // namespace perfplug
