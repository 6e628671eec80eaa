// SPDX-License-Identifier: MIT
// What an instruction does to the registers and to the stack, for code without CFI.
#include "arch/x86/util/form-decoder.h"
#include "arch/x86/util/hooks.h"
#include "arch/x86/util/mode.h"
#include "arch/x86/util/registers.h"

namespace perfplug::x86 {
namespace {

using Effect = StackEffect::Kind;
using Type = Operand::Type;

uint8_t word_size_in(Mode mode) {
    return mode == Mode::bits64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

uint8_t dwarf_number(Mode mode, uint8_t reg) {
    constexpr uint8_t by_encoding[] = {0, 2, 1, 3, rsp, rbp, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    if (reg >= encoded::register_count) return StackEffect::other;
    return mode == Mode::bits64 ? by_encoding[reg] : reg;
}

uint8_t whole_register(Mode mode, const Operand& operand) {
    return operand.type == Type::reg && operand.size == word_size_in(mode)
               ? dwarf_number(mode, operand.reg)
               : StackEffect::other;
}

// Of an instruction that changes nothing but its first operand and the flags.
std::optional<StackEffect> only_effect(Mode mode, const DecodedInstruction& decoded) {
    const Operand &to = decoded.first, &from = decoded.second;
    const auto with_memory = [&](Effect kind, uint8_t reg, const Operand& memory) {
        const bool is_plain = memory.index == encoded::no_register;
        return StackEffect{kind, reg,
                           is_plain ? dwarf_number(mode, memory.reg) : StackEffect::other,
                           int32_t(decoded.displacement())};
    };
    if (decoded.op == Op::move && to.type == Type::memory)
        return with_memory(Effect::store, whole_register(mode, from), to);
    // Writing 32 bits of a register clears its upper half.
    const bool is_constant = from.type == Type::immediate;
    if (decoded.op == Op::zero || (decoded.op == Op::move && to.size >= sizeof(uint32_t) &&
                                   is_constant && decoded.immediate() == 0))
        return StackEffect{Effect::clear, dwarf_number(mode, to.reg)};
    const uint8_t reg = whole_register(mode, to);
    if (reg == StackEffect::other) return std::nullopt;

    switch (decoded.op) {
    case Op::lea: return with_memory(Effect::copy, reg, from);
    case Op::move:
        return from.type == Type::memory
                   ? with_memory(Effect::load, reg, from)
                   : StackEffect{Effect::copy, reg, whole_register(mode, from)};
    case Op::add:
    case Op::subtract:
        if (!is_constant) return std::nullopt;
        return StackEffect{
            Effect::copy, reg, reg,
            int32_t(decoded.op == Op::add ? decoded.immediate() : -decoded.immediate())};
    default: return std::nullopt;
    }
}

} // namespace

void stack_effects_in(Mode mode, Bytes code, std::vector<StackEffect>& effects) {
    const DecodedInstruction decoded = FormDecoder::shared(mode).decode(code, 0);
    const int32_t word = word_size_in(mode);
    const uint8_t sp = dwarf_number(mode, encoded::rsp), bp = dwarf_number(mode, encoded::rbp);
    const auto push = [&](uint8_t reg) {
        effects.push_back({Effect::store, reg, sp, -word});
        effects.push_back({Effect::copy, sp, sp, -word});
    };
    const auto pop = [&](uint8_t reg) {
        effects.push_back({Effect::copy, sp, sp, word});
        effects.push_back({Effect::load, reg, sp, -word});
    };
    switch (decoded.op) {
    case Op::push: return push(whole_register(mode, decoded.first));
    case Op::call: return push(StackEffect::other); // of the next instruction, to learn its address
    case Op::pop: return pop(whole_register(mode, decoded.first));
    case Op::leave: effects.push_back({Effect::copy, sp, bp}); return pop(bp);
    default: break;
    }
    if (const auto effect = only_effect(mode, decoded)) return effects.push_back(*effect);
    for (unsigned bits = decoded.writes; bits != 0; bits &= bits - 1)
        effects.push_back({Effect::clobber, dwarf_number(mode, std::countr_zero(bits))});
}

void stack_effects(Bytes code, std::vector<StackEffect>& effects) {
    stack_effects_in(Mode::bits64, code, effects);
}

} // namespace perfplug::x86
