// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug::s390 {

extern const Arch hooks;

// DWARF's numbers, which are also the instructions'.
constexpr unsigned r11 = 11, r14 = 14, r15 = 15;

// callchain.cpp
FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address);
void repair_user_chain(Subchain& subchain);
std::string_view describe(FrameRule rule);

// decode.cpp
void decode(const Text& text, std::vector<Instruction>& instructions);
Disassembly disassemble(const Text& text, unsigned word_size);
bool follows_call(const ElfView& elf, uint64_t address);
std::vector<Stub> find_stubs(const ElfView& elf);

} // namespace perfplug::s390
