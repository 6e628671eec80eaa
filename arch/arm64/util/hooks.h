// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug::arm64 {

extern const Arch hooks;

// The same in instructions, in DWARF and in enum perf_event_arm_regs.
constexpr unsigned x29 = 29, x30 = 30, sp = 31;

// check-frames.cpp
void check_frames(CheckJob& job);

// callchain.cpp
FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address);
void repair_user_chain(Subchain& subchain);
std::string_view describe(FrameRule rule);

// decode.cpp
void decode(const Text& text, std::vector<Instruction>& instructions);
uint64_t after_tests(const Text& text, bool is_zero);
Disassembly disassemble(const Text& text, unsigned word_size);
bool follows_call(const ElfView& elf, uint64_t address);
std::vector<Stub> find_stubs(const ElfView& elf);

// stack-effects.cpp
void effects_of(uint32_t word, std::vector<StackEffect>& effects);
void stack_effects(Bytes code, std::vector<StackEffect>& effects);

} // namespace perfplug::arm64
