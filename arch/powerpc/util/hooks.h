// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug {
class CheckJob;
}

namespace perfplug::powerpc {

extern const Arch hooks, hooks32;

// check-frames.cpp
void check_frames(CheckJob& job); // only `check` links it

// skip-callchain-idx.cpp
FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address);
void repair_user_chain(Subchain& subchain);
void repair_kernel_chain(Subchain& subchain);
std::string_view describe(FrameRule rule);

// decode.cpp
void decode(const Text& text, std::vector<Instruction>& instructions);
bool follows_call(const ElfView& elf, uint64_t address);

// stack-effects.cpp
void effects_of(uint32_t word, std::vector<StackEffect>& effects);

// stubs.cpp
std::vector<Stub> find_stubs(const ElfView& elf);

} // namespace perfplug::powerpc
