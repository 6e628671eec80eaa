// SPDX-License-Identifier: MIT
// The check for architectures with a link register and instructions of four bytes: at each call,
// the CFI or else the instructions must show a whole frame.
#pragma once

#include "common/check/call-tracer.h"

namespace perfplug::check {

// An instruction that links a frame into the chain, and the CFA just before it.
struct FrameLink {
    uint32_t word = 0;
    CfaRule cfa;
};

struct LinkRegisterRules {
    std::string_view kernel_flag;       // as in FileOutcome
    bool is_code_little_endian = false; // whatever the file's byte order
    bool has_typed_fixups = false;      // in the kernel's exception table

    bool (*links_frame)(uint32_t word) = nullptr;
    // What the frame lacks at a call, or nothing. CFI doesn't tell whether a frame is linked, so
    // this gets the links of the function, or none if the frame pointer has just been overwritten.
    std::string_view (*lack)(const CfiRow& row, std::span<const FrameLink> links) = nullptr;
    TracingRules tracing; // where CFI is absent, or shows no frame
    // Optional: adds those that the kernel's alternatives make.
    void (*add_hidden_jumps)(const Image& image, std::vector<HiddenJump>& jumps) = nullptr;
    // Optional: whether a call is one that by design needs no frame.
    bool (*needs_no_frame)(const Instruction& call, const Image& image) = nullptr;
};

void check_link_register_frames(CheckJob& job, const LinkRegisterRules& rules);

} // namespace perfplug::check
