// SPDX-License-Identifier: MIT
#pragma once

#include "common/code/arch.h"

namespace perfplug::powerpc {

extern const Arch hooks;

// check-frames.cpp
void check_frames(CheckJob& job);

// decode.cpp
void decode(const Text& text, std::vector<Instruction>& instructions);
bool follows_call(const ElfView& elf, uint64_t address);

// stubs.cpp
std::vector<Stub> find_stubs(const ElfView& elf);

} // namespace perfplug::powerpc
