// SPDX-License-Identifier: MIT
// What an instruction does to the registers and to the stack.
#include "arch/x86/util/form-decoder.h"
#include "arch/x86/util/hooks.h"
#include "arch/x86/util/mode.h"

namespace perfplug::x86 {
namespace {

using Effect = StackEffect::Kind;
using Type = Operand::Type;

uint8_t word_size_in(Mode mode) {
    return mode == Mode::bits64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

uint8_t whole_register(Mode mode, const Operand& operand) {
    return operand.type == Type::reg && operand.size == word_size_in(mode)
               ? dwarf_number(mode, operand.reg)
               : StackEffect::other;
}

StackEffect with_memory(Mode mode, const DecodedInstruction& decoded, Effect kind, uint8_t reg) {
    const Operand& memory = decoded.first.type == Type::memory ? decoded.first : decoded.second;
    const bool is_plain = memory.index == encoded::no_register;
    return {kind, reg, is_plain ? dwarf_number(mode, memory.reg) : StackEffect::other,
            int32_t(decoded.displacement())};
}

// Of an instruction that changes nothing but its first operand and the flags. Arithmetic on memory
// is left out: `lock or $0, (%rsp)` is a fence, and changes nothing.
std::optional<StackEffect> only_effect(Mode mode, const DecodedInstruction& decoded) {
    const Operand &to = decoded.first, &from = decoded.second;
    if (decoded.op == Op::move && to.type == Type::memory)
        return with_memory(mode, decoded, Effect::store, whole_register(mode, from));
    // Writing 32 bits of a register clears its upper half.
    const bool is_constant = from.type == Type::immediate;
    if (decoded.op == Op::zero || (decoded.op == Op::move && to.size >= sizeof(uint32_t) &&
                                   is_constant && decoded.immediate() == 0))
        return StackEffect{Effect::clear, dwarf_number(mode, to.reg)};
    const uint8_t reg = whole_register(mode, to);
    if (reg == StackEffect::other) return std::nullopt;

    switch (decoded.op) {
    case Op::lea: return with_memory(mode, decoded, Effect::copy, reg);
    case Op::move:
        return from.type == Type::memory
                   ? with_memory(mode, decoded, Effect::load, reg)
                   : StackEffect{Effect::copy, reg, whole_register(mode, from)};
    case Op::add:
    case Op::subtract:
        if (!is_constant) return std::nullopt;
        return StackEffect{
            Effect::copy, reg, reg,
            int32_t(decoded.op == Op::add ? decoded.immediate() : -decoded.immediate())};
    case Op::bitwise_and:
        if (!is_constant || int64_t(decoded.immediate()) >= 0) return std::nullopt;
        return StackEffect{Effect::align, reg, reg};
    default: return std::nullopt;
    }
}

} // namespace

void stack_effects_of(Mode mode, const DecodedInstruction& decoded,
                      std::vector<StackEffect>& effects) {
    constexpr uint8_t other = StackEffect::other;
    const uint8_t sp = dwarf_number(mode, encoded::rsp), bp = dwarf_number(mode, encoded::rbp);
    const int32_t word = decoded.stack_bytes;
    const bool is_of_word = decoded.first.size == word_size_in(mode);
    // Gives the register that then holds the first operand.
    const auto fetch = [&] {
        if (decoded.first.type == Type::memory && is_of_word)
            effects.push_back(with_memory(mode, decoded, Effect::load, other));
        return whole_register(mode, decoded.first);
    };
    const auto push = [&](uint8_t reg) {
        effects.push_back({Effect::store, reg, sp, -word});
        effects.push_back({Effect::copy, sp, sp, -word});
    };
    const auto pop = [&](uint8_t reg) {
        effects.push_back({Effect::copy, sp, sp, word});
        effects.push_back({Effect::load, reg, sp, -word});
    };
    switch (decoded.op) {
    case Op::push: return push(fetch());
    case Op::call: return push(other); // of the next instruction, to learn its address
    case Op::pop: return pop(whole_register(mode, decoded.first));
    case Op::enter:
        push(bp);
        effects.push_back({Effect::copy, bp, sp});
        return effects.push_back({Effect::copy, sp, sp, -uint16_t(decoded.immediate())});
    case Op::leave: effects.push_back({Effect::copy, sp, bp}); return pop(bp);
    case Op::exchange:
        if (!is_of_word) break;
        if (const uint8_t first = fetch(), second = whole_register(mode, decoded.second);
            first == other) {
            effects.push_back(with_memory(mode, decoded, Effect::store, second));
        } else {
            effects.push_back({Effect::copy, other, first});
            effects.push_back({Effect::copy, first, second});
        }
        return effects.push_back({Effect::copy, whole_register(mode, decoded.second), other});
    default: break;
    }
    if (const auto effect = only_effect(mode, decoded)) return effects.push_back(*effect);
    for (unsigned bits = decoded.writes; bits != 0; bits &= bits - 1)
        effects.push_back({Effect::clobber, dwarf_number(mode, std::countr_zero(bits))});
}

void stack_effects(Bytes code, std::vector<StackEffect>& effects) {
    stack_effects_of(Mode::bits64, decode_one(code, 0), effects);
}

} // namespace perfplug::x86
