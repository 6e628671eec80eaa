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

void Body::spread(size_t first, uint8_t holds, const std::vector<uint8_t>& settled) {
    std::vector<std::pair<size_t, uint8_t>> pending{{first, holds}};
    while (!pending.empty()) {
        const auto [index, arriving] = pending.back();
        pending.pop_back();
        if (index == holds_.size() || settled[index] || !(arriving & ~holds_[index])) continue;
        holds_[index] |= arriving;
        const Instruction& instruction = instructions_[index];
        const uint8_t leaving = after(instruction, holds_[index]);
        if (instruction.falls_through()) pending.emplace_back(index + 1, leaving);
        if (instruction.via == Instruction::Via::direct &&
            instruction.flow != Instruction::Flow::call)
            if (const Instruction* target = at(instruction.target))
                pending.emplace_back(target - instructions_.data(), leaving);
    }
}

uint8_t Body::frame_pointer_at(const Instruction& instruction, uint8_t on_entry) {
    if (holds_.empty()) {
        holds_.resize(instructions_.size());
        spread(0, on_entry, std::vector<uint8_t>(holds_.size()));

        // The rest is reached from a switch, or as a landing pad from a call.
        const std::vector<uint8_t> settled = holds_;
        uint8_t at_switches = 0, at_calls = 0;
        for (size_t i = 0; i < holds_.size(); ++i) {
            if (instructions_[i].via == Instruction::Via::table) at_switches |= holds_[i];
            if (instructions_[i].flow == Instruction::Flow::call) at_calls |= holds_[i];
        }
        const uint8_t assumed = at_switches ? at_switches : at_calls ? at_calls : on_entry;
        for (size_t i = 0; i < holds_.size(); ++i)
            if (!holds_[i]) spread(i, assumed, settled);
    }
    return holds_[&instruction - instructions_.data()];
}

} // namespace perfplug
