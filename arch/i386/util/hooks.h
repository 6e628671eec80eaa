// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

// Compilers for this architecture define `i386` as a macro.
namespace perfplug::ia32 {

extern const Arch hooks;

// callchain.cpp
void repair_user_chain(Subchain& subchain);

// scan.cpp
void scan_references(const Text& text, const std::function<void(const Reference&)>& report);
uint64_t global_pointer(const ElfView& elf);
std::vector<Stub> find_stubs(const ElfView& elf);

} // namespace perfplug::ia32
