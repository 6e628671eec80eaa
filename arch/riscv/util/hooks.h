// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug::riscv {

extern const Arch hooks;

// The same in DWARF, in instructions and, but for x0, in samples.
constexpr unsigned x0 = 0, ra = 1, sp = 2, s0 = 8, x31 = 31;

// callchain.cpp
FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address);
void repair_user_chain(Subchain& subchain);
std::string_view describe(FrameRule rule);

// decode.cpp
void decode(const Text& text, std::vector<Instruction>& instructions);
Disassembly disassemble(const Text& text, unsigned word_size);
bool follows_call(const ElfView& elf, uint64_t address);
std::vector<Stub> find_stubs(const ElfView& elf);

} // namespace perfplug::riscv
