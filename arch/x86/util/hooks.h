// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug::x86 {

extern const Abi abi;
extern const Arch hooks;

// check/check-frames.cpp
void check_frames(CheckJob& job);

// callchain.cpp
FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address);
void repair_user_chain(Subchain& subchain);
void repair_kernel_chain(Subchain& subchain);

// form-decoder.cpp
Disassembly disassemble(const Text& text, unsigned word_size);

// scan.cpp
bool follows_call(const ElfView& elf, uint64_t address);
void scan_references(const Text& text, const std::function<void(const Reference&)>& report);
std::vector<Stub> find_stubs(const ElfView& elf);

// stack-effects.cpp
void stack_effects(Bytes code, std::vector<StackEffect>& effects);

} // namespace perfplug::x86
