// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug {
class CheckJob;
}

namespace perfplug::x86 {

extern const Arch hooks;

// check/check-frames.cpp
void check_frames(CheckJob& job); // only `check` links it

// callchain.cpp
FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address);
void repair_user_chain(Subchain& subchain);
void repair_kernel_chain(Subchain& subchain);

// clone.cpp
uint64_t after_tests(const Text& text, bool is_zero);

// decode.cpp
void decode(const Text& text, std::vector<Instruction>& instructions);

// scan.cpp
bool follows_call(const ElfView& elf, uint64_t address);
void scan_references(const Text& text, const std::function<void(const Reference&)>& report);

// stack-effects.cpp
void stack_effects(Bytes code, std::vector<StackEffect>& effects);

// stubs.cpp
std::vector<Stub> find_stubs(const ElfView& elf);

} // namespace perfplug::x86
