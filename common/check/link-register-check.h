// SPDX-License-Identifier: MIT
// The check for architectures with a link register and instructions of four bytes. Every path to a
// call must have a whole frame, and where no path is known, the CFI must show one.
#pragma once

#include "common/analysis/traced-frame.h"
#include "common/check/image.h"

namespace perfplug::check {

// A jump that no instruction shows, since the kernel patches it in or takes it on a fault.
struct HiddenJump {
    uint64_t from = 0, to = 0;

    auto operator<=>(const HiddenJump&) const = default;
};

struct CallVerdict {
    Doubt doubt = Doubt::unreached;
    std::string_view lack{}; // what is missing from the frame

    bool has_frame() const { return doubt == Doubt::none && lack.empty(); }
};

struct LinkRegisterRules {
    std::string_view kernel_flag;       // as in FileOutcome
    bool is_code_little_endian = false; // whatever the file's byte order
    bool has_typed_fixups = false;      // in the kernel's exception table
    uint64_t kept_by_calls = 0; // a bit for each register that Registers::preserved leaves out

    void (*effects_of)(uint32_t word, std::vector<StackEffect>& effects) = nullptr;
    bool (*is_trap)(uint32_t word) = nullptr;
    CallVerdict (*verdict)(const TracedFrame& frame) = nullptr; // on a call from there
    // What the frame lacks by CFI, which doesn't tell whether the function ever links it in.
    std::string_view (*lack)(const CfiRow& row, bool is_linked) = nullptr;
    // Whether a call is one that by design needs no frame, and optionally what it does.
    bool (*needs_no_frame)(const Instruction& call, const Image& image) = nullptr;
    void (*run_helper)(const Instruction& call, const Image& image, TracedFrame& frame) = nullptr;
    // Optional: whether only a prologue has this instruction.
    bool (*starts_frame)(uint32_t word) = nullptr;
    // Optional: adds those that the kernel's alternatives make.
    void (*add_hidden_jumps)(const Image& image, std::vector<HiddenJump>& jumps) = nullptr;
};

void check_link_register_frames(CheckJob& job, const LinkRegisterRules& rules);

} // namespace perfplug::check
