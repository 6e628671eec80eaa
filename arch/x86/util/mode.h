// SPDX-License-Identifier: MIT
// arch/i386 has the same instructions, and reads them with this folder's code.
#pragma once

#include "arch/x86/util/form.h"
#include "common/machine/arch.h"

namespace perfplug::x86 {

constexpr uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

// The hooks of the same names, for either mode.
void decode_in(Mode mode, const Text& text, std::vector<Instruction>& instructions);
uint64_t after_tests_in(Mode mode, const Text& text, bool is_zero);
void stack_effects_of(Mode mode, const DecodedInstruction& decoded,
                      std::vector<StackEffect>& effects);

// Of a register as instructions encode it.
constexpr uint8_t dwarf_number(Mode mode, uint8_t reg) {
    if (reg >= encoded::register_count) return StackEffect::other;
    return mode == Mode::bits64 ? dwarf_numbers[reg] : reg;
}

// The hooks of the same names, for one mode.
template <Mode InMode>
void decode(const Text& text, std::vector<Instruction>& instructions) {
    decode_in(InMode, text, instructions);
}
template <Mode InMode>
uint64_t after_tests(const Text& text, bool is_zero) {
    return after_tests_in(InMode, text, is_zero);
}

} // namespace perfplug::x86
