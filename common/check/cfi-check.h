// SPDX-License-Identifier: MIT
// The check for architectures with a link register and instructions of four bytes: at each call,
// the CFI must show a whole frame.
#pragma once

#include "common/check/image.h"

namespace perfplug::check {

// An instruction that links a frame into the chain, and the CFA just before it.
struct FrameLink {
    uint32_t word = 0;
    CfaRule cfa;
};

struct CfiRules {
    std::string_view kernel_flag;       // as in Results
    bool is_code_little_endian = false; // whatever the file's byte order

    bool (*links_frame)(uint32_t word) = nullptr;
    // What the frame lacks at a call, or nothing. CFI doesn't tell whether a frame is linked, so
    // this gets the links of the function, or none if the frame pointer has just been overwritten.
    std::string_view (*lack)(const CfiRow& row, std::span<const FrameLink> links) = nullptr;
    // Optional: whether a call is one that by design needs no frame.
    bool (*needs_no_frame)(const Instruction& call, const Image& image) = nullptr;
};

void check_by_cfi(CheckJob& job, const CfiRules& rules);

} // namespace perfplug::check
