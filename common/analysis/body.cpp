// SPDX-License-Identifier: MIT
#include "common/analysis/body.h"

namespace perfplug {
namespace {

uint8_t after(const Instruction& instruction, uint8_t before) {
    switch (instruction.frame_pointer) {
    case Instruction::FramePointer::set_up: return own_frame;
    case Instruction::FramePointer::restored: return callers_frame;
    case Instruction::FramePointer::overwritten: return something_else;
    default: return before;
    }
}

} // namespace

const Instruction* Body::at(uint64_t address) const {
    const auto next = std::ranges::upper_bound(instructions_, address, {}, &Instruction::address);
    return next != instructions_.begin() && address < next[-1].end() ? &next[-1] : nullptr;
}

std::vector<uint8_t> trace_frame_pointer(const Body& body) {
    const std::vector<Instruction>& code = body.instructions();
    const auto keeps_it = [](const Instruction& instruction) {
        return instruction.frame_pointer == Instruction::FramePointer::kept;
    };
    std::vector<uint8_t> holds(code.size(),
                               std::ranges::all_of(code, keeps_it) ? callers_frame : 0),
        settled(code.size());
    std::vector<std::pair<size_t, uint8_t>> pending;
    const auto spread = [&](size_t first, uint8_t held) {
        for (pending.emplace_back(first, held); !pending.empty();) {
            auto [index, arriving] = pending.back();
            pending.pop_back();
            for (; index < code.size() && !settled[index] && (arriving & ~holds[index]); ++index) {
                const Instruction& instruction = code[index];
                arriving = after(instruction, holds[index] |= arriving);
                if (instruction.via == Instruction::Via::direct &&
                    instruction.flow != Instruction::Flow::call)
                    if (const Instruction* target = body.at(instruction.target))
                        pending.emplace_back(target - code.data(), arriving);
                if (!instruction.falls_through()) break;
            }
        }
    };
    spread(0, callers_frame);

    // The rest is reached from a switch, or as a landing pad from a call.
    settled = holds;
    uint8_t at_switches = 0, at_calls = 0;
    for (size_t i = 0; i < code.size(); ++i) {
        if (code[i].via == Instruction::Via::table) at_switches |= holds[i];
        if (code[i].flow == Instruction::Flow::call) at_calls |= holds[i];
    }
    const uint8_t assumed = at_switches ? at_switches
                            : at_calls  ? at_calls
                                        : uint8_t{callers_frame};
    for (size_t i = 0; i < code.size(); ++i)
        if (!holds[i]) spread(i, assumed);
    return holds;
}

} // namespace perfplug
