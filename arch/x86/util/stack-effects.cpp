// SPDX-License-Identifier: MIT
// What an instruction does to the registers and to the stack, for code without CFI.
#include <Zydis/Zydis.h>

#include <array>

#include "arch/x86/util/hooks.h"
#include "arch/x86/util/mode.h"
#include "arch/x86/util/registers.h"

namespace perfplug::x86 {
namespace {

using Effect = StackEffect::Kind;
using Operand = ZydisDecodedOperand;

// DWARF's number for a whole register.
uint8_t dwarf_number(Mode mode, ZydisRegister reg) {
    constexpr uint8_t by_encoding[] = {0, 2, 1, 3, rsp, rbp, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    if (mode == Mode::bits32)
        return reg >= ZYDIS_REGISTER_EAX && reg <= ZYDIS_REGISTER_EDI ? reg - ZYDIS_REGISTER_EAX
                                                                      : StackEffect::other;
    return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15
               ? by_encoding[reg - ZYDIS_REGISTER_RAX]
               : StackEffect::other;
}

// The register of which `part` is all or a part.
uint8_t whole_register(Mode mode, ZydisRegister part) {
    return dwarf_number(
        mode, ZydisRegisterGetLargestEnclosing(
                  mode == Mode::bits64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                  part));
}

uint8_t register_in(Mode mode, const Operand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? dwarf_number(mode, operand.reg.value)
                                                       : StackEffect::other;
}

uint8_t register_around(Mode mode, const Operand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? whole_register(mode, operand.reg.value)
                                                       : StackEffect::other;
}

StackEffect with_memory(Mode mode, Effect kind, uint8_t reg, const Operand& memory) {
    const bool is_plain = memory.mem.index == ZYDIS_REGISTER_NONE;
    return {kind, reg, is_plain ? dwarf_number(mode, memory.mem.base) : StackEffect::other,
            int32_t(memory.mem.disp.value)};
}

// Of an instruction that changes nothing but its first operand and the flags.
std::optional<StackEffect> only_effect(Mode mode, ZydisMnemonic mnemonic, const Operand& to,
                                       const Operand& from) {
    const uint8_t reg = register_in(mode, to);
    const bool is_constant = from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    const bool is_32_bits_or_more = to.size >= 32; // writing those clears the upper half
    if (mnemonic == ZYDIS_MNEMONIC_MOV && to.type == ZYDIS_OPERAND_TYPE_MEMORY)
        return with_memory(mode, Effect::store, register_in(mode, from), to);
    if (is_32_bits_or_more && to.type == ZYDIS_OPERAND_TYPE_REGISTER &&
        (mnemonic == ZYDIS_MNEMONIC_MOV
             ? is_constant && from.imm.value.u == 0
             : mnemonic == ZYDIS_MNEMONIC_XOR &&
                   register_around(mode, from) == register_around(mode, to)))
        return StackEffect{Effect::clear, register_around(mode, to)};
    if (reg == StackEffect::other) return std::nullopt;

    switch (mnemonic) {
    case ZYDIS_MNEMONIC_LEA: return with_memory(mode, Effect::copy, reg, from);
    case ZYDIS_MNEMONIC_MOV:
        return from.type == ZYDIS_OPERAND_TYPE_MEMORY
                   ? with_memory(mode, Effect::load, reg, from)
                   : StackEffect{Effect::copy, reg, register_in(mode, from)};
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (!is_constant) return std::nullopt;
        return StackEffect{
            Effect::copy, reg, reg,
            int32_t(mnemonic == ZYDIS_MNEMONIC_ADD ? from.imm.value.s : -from.imm.value.s)};
    default: return std::nullopt;
    }
}

} // namespace

void stack_effects_in(Mode mode, Bytes code, std::vector<StackEffect>& effects) {
    const ZydisDecoder decoder = decoder_for(mode);
    ZydisDecodedInstruction instruction;
    std::array<Operand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction,
                                           operands.data())))
        return;
    const int32_t stack_word = mode == Mode::bits64 ? 8 : 4;
    const uint8_t sp = whole_register(mode, ZYDIS_REGISTER_SP),
                  bp = whole_register(mode, ZYDIS_REGISTER_BP);
    const auto push = [&](uint8_t reg) {
        effects.push_back({Effect::store, reg, sp, -stack_word});
        effects.push_back({Effect::copy, sp, sp, -stack_word});
    };
    const auto pop = [&](uint8_t reg) {
        effects.push_back({Effect::copy, sp, sp, stack_word});
        effects.push_back({Effect::load, reg, sp, -stack_word});
    };
    switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH: return push(register_in(mode, operands[0]));
    case ZYDIS_MNEMONIC_CALL: // of the next instruction, to learn its address
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ: return push(StackEffect::other);
    case ZYDIS_MNEMONIC_POP: return pop(register_in(mode, operands[0]));
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ: return pop(StackEffect::other);
    case ZYDIS_MNEMONIC_LEAVE: effects.push_back({Effect::copy, sp, bp}); return pop(bp);
    default: break;
    }
    if (const auto effect = only_effect(mode, instruction.mnemonic, operands[0], operands[1]))
        return effects.push_back(*effect);
    for (const Operand& operand : std::span(operands.data(), instruction.operand_count))
        if (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effects.push_back({Effect::clobber, register_around(mode, operand)});
}

void stack_effects(Bytes code, std::vector<StackEffect>& effects) {
    stack_effects_in(Mode::bits64, code, effects);
}

} // namespace perfplug::x86
