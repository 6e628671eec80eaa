// SPDX-License-Identifier: MIT
// arch/i386 has the same instructions, and reads them with this folder's code.
#pragma once

#include "arch/x86/util/form.h"
#include "common/machine/arch.h"

namespace perfplug::x86 {

// The hooks of the same names, for either mode.
void decode_in(Mode mode, const Text& text, std::vector<Instruction>& instructions);
uint64_t after_tests_in(Mode mode, const Text& text, bool is_zero);
void stack_effects_in(Mode mode, Bytes code, std::vector<StackEffect>& effects);

// The text of the first instruction of `code`, and its length, which is never 0.
std::string disassemble_in(Mode mode, Bytes code, uint64_t address, size_t& length);

} // namespace perfplug::x86
