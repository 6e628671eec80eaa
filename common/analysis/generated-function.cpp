// SPDX-License-Identifier: MIT
#include "common/analysis/generated-function.h"

#include "common/analysis/shape-tracer.h"
#include "common/base/hash-map.h"

namespace perfplug {
namespace {

const Instruction* starting_at(const Body& body, uint64_t address) {
    const Instruction* found = body.at(address);
    return found && found->address == address && !found->is_invalid ? found : nullptr;
}

bool is_place_to_be(const Body& body, uint64_t address, bool is_return_address) {
    if (!is_return_address) return starting_at(body, address);
    const Instruction* call = body.at(address - 1);
    return call && call->end() == address && call->flow == Instruction::Flow::call;
}

// Data may follow a call that never returns, so paths are followed only up to their first call.
bool starts_as_code(const Body& body) {
    using Flow = Instruction::Flow;
    bool goes_anywhere = false;
    HashSet<uint64_t> reached;
    for (std::vector<uint64_t> pending{body.instructions().front().address}; !pending.empty();) {
        const Instruction* instruction = starting_at(body, pending.back());
        pending.pop_back();
        if (!instruction) return false;
        if (!reached.insert(instruction->address).second) continue;
        goes_anywhere |= instruction->flow != Flow::goes_on && instruction->flow != Flow::stops;
        if (instruction->flow == Flow::call) continue;
        if (instruction->falls_through()) pending.push_back(instruction->end());
        if (instruction->via == Instruction::Via::direct && body.at(instruction->target))
            pending.push_back(instruction->target);
    }
    return goes_anywhere;
}

// Emulators and tracing JITs list blocks, which are jumped to with any stack.
bool shows_that_it_is_called(const Instruction& instruction) {
    return instruction.flow == Instruction::Flow::returns ||
           instruction.frame_pointer == Instruction::FramePointer::set_up;
}

Body decoded(const Arch& arch, const Text& text) {
    std::vector<Instruction> instructions;
    if (arch.decoder.stack_effects) arch.decoder.decode(text, instructions);
    return Body(std::move(instructions));
}

} // namespace

bool can_have_run(const Body& body, uint64_t address, bool is_return_address) {
    return is_place_to_be(body, address, is_return_address) && starts_as_code(body);
}

GeneratedFunction::GeneratedFunction(const Arch& arch, const Text& text)
    : body_(decoded(arch, text)) {
    if (std::ranges::any_of(body_.instructions(), shows_that_it_is_called) && starts_as_code(body_))
        shapes_ = trace_shapes(arch, text, body_);
}

std::optional<FrameShape> GeneratedFunction::shape_at(uint64_t address,
                                                      bool is_return_address) const {
    if (shapes_.empty() || !is_place_to_be(body_, address, is_return_address)) return std::nullopt;
    return shapes_[body_.at(address - is_return_address) - body_.instructions().data()];
}

} // namespace perfplug
