// SPDX-License-Identifier: MIT
// What a binary's CFI says of frames, kept once it was asked for.
#pragma once

#include <absl/container/btree_map.h>

#include <deque>

#include "common/elf/cfi.h"

namespace perfplug {

// The rules of one row that a walk by frame pointer depends on.
struct FrameRow {
    uint64_t end = 0; // where other rules take over
    bool is_signal_frame = false;
    CfaRule cfa;
    RegisterRule return_address, frame_pointer;
};

// libdw runs a function's CFI from its start for each address, though many have one row.
class FrameRows {
public:
    // `frame_pointer` is a DWARF register number.
    FrameRows(const Cfi& cfi, unsigned frame_pointer) : cfi_(cfi), frame_pointer_(frame_pointer) {}

    // Null without CFI. The row stays where it is.
    const FrameRow* at(uint64_t address);

private:
    // libdw's start of a row is wrong after DW_CFA_restore_state, so a row is taken to start at the
    // lowest address that was asked for.
    struct Known {
        uint64_t lowest_asked;
        FrameRow row;

        bool holds(uint64_t address) const { return lowest_asked <= address && address < row.end; }
    };

    const Cfi& cfi_;
    unsigned frame_pointer_;
    std::deque<Known> known_;
    absl::btree_map<uint64_t, Known*> by_end_;
    Known* latest_ = nullptr;
};

} // namespace perfplug
