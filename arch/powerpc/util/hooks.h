// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug::powerpc {

extern const Arch hooks, hooks32;

// DWARF's numbers; those of r0 to r31 are the same in instructions.
constexpr unsigned r0 = 0, r1 = 1, r2 = 2, r11 = 11, r12 = 12, r31 = 31, lr = 65;
constexpr int link_register_slot = 16; // in the caller's frame, under the 64-bit ABIs

// check-frames.cpp
void check_frames(CheckJob& job);

// skip-callchain-idx.cpp
FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address);
void repair_user_chain(Subchain& subchain);
void repair_kernel_chain(Subchain& subchain);
std::string_view describe(FrameRule rule);

// decode.cpp
void decode(const Text& text, std::vector<Instruction>& instructions);
Disassembly disassemble(const Text& text, unsigned word_size);
bool follows_call(const ElfView& elf, uint64_t address);

// stack-effects.cpp
void effects_of(uint32_t word, std::vector<StackEffect>& effects);

// stubs.cpp
std::vector<Stub> find_stubs(const ElfView& elf);

} // namespace perfplug::powerpc
