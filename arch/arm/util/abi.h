// SPDX-License-Identifier: MIT
// 32-bit ARM's code is only shown, so arch_for() doesn't know it.
#pragma once

#include "common/machine/arch.h"

namespace perfplug::arm {

// Enough to follow the frame pointers of a 32-bit process in an arm64 kernel's stack dumps.
extern const Abi under_arm64;
// In a 32-bit kernel's samples.
extern const SampledNames sampled_names;

Disassembly disassemble(const Text& text, std::span<const ElfSymbol> symbols);

} // namespace perfplug::arm
