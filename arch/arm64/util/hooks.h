// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug {
class CheckJob;
}

namespace perfplug::arm64 {

extern const Arch hooks;

// check-frames.cpp
void check_frames(CheckJob& job); // only `check` links it

// callchain.cpp
FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address);
void repair_user_chain(Subchain& subchain);
std::string_view describe(FrameRule rule);

// decode.cpp
void decode(const Text& text, std::vector<Instruction>& instructions);
uint64_t after_tests(const Text& text, bool is_zero);
bool follows_call(const ElfView& elf, uint64_t address);

// stack-effects.cpp
void effects_of(uint32_t word, std::vector<StackEffect>& effects);
void stack_effects(Bytes code, std::vector<StackEffect>& effects);

// stubs.cpp
std::vector<Stub> find_stubs(const ElfView& elf);

} // namespace perfplug::arm64
