// SPDX-License-Identifier: MIT
#include "common/analysis/body.h"

#include "common/analysis/dataflow.h"

namespace perfplug {
namespace {

Holds after(const Instruction& instruction, uint8_t before) {
    switch (instruction.frame_pointer) {
    case FramePointer::set_up: return own_frame;
    case FramePointer::restored: return callers_frame;
    case FramePointer::overwritten: return something_else;
    default: return Holds(before);
    }
}

} // namespace

// A search without branches, which no predictor could learn.
const Instruction* Body::at(uint64_t address) const {
    if (instructions_.empty()) return nullptr;
    const Instruction* found = instructions_.data();
    for (size_t count = instructions_.size(); count > 1; count -= count / 2)
        found += found[count / 2].address <= address ? count / 2 : 0;
    return address - found->address < found->size ? found : nullptr;
}

std::vector<uint8_t> trace_frame_pointer(const Body& body) {
    const std::vector<Instruction>& code = body.instructions();
    const auto keeps_it = [](const Instruction& instruction) {
        return instruction.frame_pointer == FramePointer::kept;
    };
    std::vector<uint8_t> holds(code.size());
    if (std::ranges::all_of(code, keeps_it)) {
        std::ranges::fill(holds, callers_frame);
        return holds;
    }

    Dataflow<Holds> flow(body);
    const auto spread = [&](size_t first, uint8_t held) {
        flow.follow(
            {first, Holds(held)},
            [&](const auto& path) {
                return (path.state & ~holds[path.index]) && !flow.is_settled(path.index);
            },
            [held_at = holds.data()](auto& path, const Instruction& instruction) {
                path.state = after(instruction, held_at[path.index] |= path.state);
                return true;
            });
    };
    spread(0, callers_frame);

    // The rest is reached from a switch, or as a landing pad from a call.
    flow.settle();
    uint8_t at_switches = 0, at_calls = 0;
    for (size_t i = 0; i < code.size(); ++i) {
        if (code[i].via == Via::table) at_switches |= holds[i];
        if (code[i].flow == Flow::call) at_calls |= holds[i];
    }
    const uint8_t assumed = at_switches ? at_switches
                            : at_calls  ? at_calls
                                        : uint8_t{callers_frame};
    for (size_t i = 0; i < code.size(); ++i)
        if (!holds[i]) spread(i, assumed);
    return holds;
}

} // namespace perfplug
