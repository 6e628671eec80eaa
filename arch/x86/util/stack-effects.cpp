// SPDX-License-Identifier: MIT
// What an instruction does to the registers and to the stack, for code without CFI.
#include <Zydis/Zydis.h>

#include <array>

#include "arch/x86/util/hooks.h"
#include "arch/x86/util/registers.h"

namespace perfplug::x86 {
namespace {

using Effect = StackEffect::Kind;
using Operand = ZydisDecodedOperand;

constexpr int32_t stack_word = 8;

// DWARF's number for a whole 64-bit register.
uint8_t dwarf_number(ZydisRegister reg) {
    constexpr uint8_t by_encoding[] = {0, 2, 1, 3, rsp, rbp, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15
               ? by_encoding[reg - ZYDIS_REGISTER_RAX]
               : StackEffect::other;
}

uint8_t register_in(const Operand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? dwarf_number(operand.reg.value)
                                                       : StackEffect::other;
}

// The register of which the operand is all or a part.
uint8_t register_around(const Operand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER
               ? dwarf_number(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
                                                               operand.reg.value))
               : StackEffect::other;
}

StackEffect with_memory(Effect kind, uint8_t reg, const Operand& memory) {
    const bool is_plain = memory.mem.index == ZYDIS_REGISTER_NONE;
    return {kind, reg, is_plain ? dwarf_number(memory.mem.base) : StackEffect::other,
            int32_t(memory.mem.disp.value)};
}

// Of an instruction that changes nothing but its first operand and the flags.
std::optional<StackEffect> only_effect(ZydisMnemonic mnemonic, const Operand& to,
                                       const Operand& from) {
    const uint8_t reg = register_in(to);
    const bool is_constant = from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    const bool is_32_bits_or_more = to.size >= 32; // writing those clears the upper half
    if (mnemonic == ZYDIS_MNEMONIC_MOV && to.type == ZYDIS_OPERAND_TYPE_MEMORY)
        return with_memory(Effect::store, register_in(from), to);
    if (is_32_bits_or_more && to.type == ZYDIS_OPERAND_TYPE_REGISTER &&
        (mnemonic == ZYDIS_MNEMONIC_MOV
             ? is_constant && from.imm.value.u == 0
             : mnemonic == ZYDIS_MNEMONIC_XOR && register_around(from) == register_around(to)))
        return StackEffect{Effect::clear, register_around(to)};
    if (reg == StackEffect::other) return std::nullopt;

    switch (mnemonic) {
    case ZYDIS_MNEMONIC_LEA: return with_memory(Effect::copy, reg, from);
    case ZYDIS_MNEMONIC_MOV:
        return from.type == ZYDIS_OPERAND_TYPE_MEMORY
                   ? with_memory(Effect::load, reg, from)
                   : StackEffect{Effect::copy, reg, register_in(from)};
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

void stack_effects(Bytes code, std::vector<StackEffect>& effects) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    std::array<Operand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction,
                                           operands.data())))
        return;
    const auto push = [&](uint8_t reg) {
        effects.push_back({Effect::store, reg, rsp, -stack_word});
        effects.push_back({Effect::copy, rsp, rsp, -stack_word});
    };
    const auto pop = [&](uint8_t reg) {
        effects.push_back({Effect::copy, rsp, rsp, stack_word});
        effects.push_back({Effect::load, reg, rsp, -stack_word});
    };
    switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH: return push(register_in(operands[0]));
    case ZYDIS_MNEMONIC_PUSHFQ: return push(StackEffect::other);
    case ZYDIS_MNEMONIC_POP: return pop(register_in(operands[0]));
    case ZYDIS_MNEMONIC_POPFQ: return pop(StackEffect::other);
    case ZYDIS_MNEMONIC_LEAVE: effects.push_back({Effect::copy, rsp, rbp}); return pop(rbp);
    default: break;
    }
    if (const auto effect = only_effect(instruction.mnemonic, operands[0], operands[1]))
        return effects.push_back(*effect);
    for (const Operand& operand : std::span(operands.data(), instruction.operand_count))
        if (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effects.push_back({Effect::clobber, register_around(operand)});
}

} // namespace perfplug::x86
