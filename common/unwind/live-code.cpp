// SPDX-License-Identifier: MIT
#include "common/unwind/live-code.h"

#include <sys/uio.h>

namespace perfplug {
namespace {

// Nothing if this says nothing, and what follows may.
std::optional<FrameState> state_before(const Registers& registers, const StackEffect& effect) {
    using Kind = StackEffect::Kind;
    const bool is_at_top = effect.base == registers.stack_pointer;
    if (effect.kind == Kind::store && is_at_top && effect.offset < 0) // a push
        return effect.reg == registers.frame_pointer ? FrameState::frameless : FrameState::unknown;
    if (effect.base == registers.frame_pointer) return FrameState::framed;
    const bool changes_a_pointer =
        effect.kind != Kind::store &&
        (effect.reg == registers.stack_pointer || effect.reg == registers.frame_pointer);
    return changes_a_pointer ? std::optional(FrameState::unknown) : std::nullopt;
}

// A branch that isn't taken leaves the stack as it is.
FrameState state_at_start_of(const Arch& arch, Bytes code) {
    using Flow = Instruction::Flow;
    std::vector<Instruction> instructions;
    std::vector<StackEffect> effects;
    arch.decoder.decode({code, 0, std::endian::native}, instructions);
    for (const Instruction& instruction : instructions) {
        if (instruction.flow == Flow::returns) return FrameState::frameless;
        if (instruction.flow == Flow::branch) continue;
        if (instruction.flow != Flow::goes_on) break;
        effects.clear();
        arch.decoder.stack_effects(code.subspan(instruction.address), effects);
        for (const StackEffect& effect : effects)
            if (const auto state = state_before(arch.abi.registers, effect)) return *state;
    }
    return FrameState::unknown;
}

} // namespace

FrameState LiveCode::state_at(const Arch& arch, int32_t pid, uint64_t address) {
    uint8_t code[96];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address
    const iovec ours{code, sizeof code}, theirs{reinterpret_cast<void*>(address), sizeof code};
    const ssize_t size =
        arch.decoder.stack_effects ? process_vm_readv(pid, &ours, 1, &theirs, 1, 0) : -1;
    FrameState& state = latest_.try_emplace({pid, address}, FrameState::unknown).first->second;
    if (size > 0) state = state_at_start_of(arch, bytes_of(code, size));
    return state;
}

} // namespace perfplug
