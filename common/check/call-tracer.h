// SPDX-License-Identifier: MIT
// Follows the paths through a function of four-byte instructions, to tell at each call whether
// there is a frame.
#pragma once

#include "common/analysis/body.h"
#include "common/analysis/traced-frame.h"
#include "common/check/functions.h"

namespace perfplug::check {

// A jump that no instruction shows, since the kernel patches it in or takes it on a fault.
struct HiddenJump {
    uint64_t from = 0, to = 0;

    auto operator<=>(const HiddenJump&) const = default;
};

struct FunctionCode {
    const Image& image;
    const CheckedFunction& function;
    Text text;
    const Body& body;
    const std::vector<bool>& needs_frame;        // for each instruction
    const std::vector<HiddenJump>& hidden_jumps; // of the whole file, sorted
};

// A call has a frame if there is no doubt and it lacks nothing.
struct CallVerdict {
    Doubt doubt = Doubt::unreached;
    std::string_view lack{}; // what is missing from the frame

    bool has_frame() const { return doubt == Doubt::none && lack.empty(); }
};

struct TracingRules {
    void (*effects_of)(uint32_t word, std::vector<StackEffect>& effects) = nullptr;
    bool (*is_trap)(uint32_t word) = nullptr;
    CallVerdict (*verdict)(const TracedFrame& frame) = nullptr; // on a call from there
    // Optional: whether only a prologue has this instruction.
    bool (*starts_frame)(uint32_t word) = nullptr;
    // Optional: what a call that needs no frame does.
    void (*run_helper)(const Instruction& call, const Image& image, TracedFrame& frame) = nullptr;
    uint64_t kept_by_calls = 0; // a bit for each register that Registers::preserved leaves out
};

// One verdict for each instruction; only those of calls mean anything.
std::vector<CallVerdict> trace_calls(const FunctionCode& code, const TracingRules& rules);

} // namespace perfplug::check
