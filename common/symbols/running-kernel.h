// SPDX-License-Identifier: MIT
// The kernel under this process, which may or may not be the recorded one.
#pragma once

#include <optional>
#include <string>

#include "common/elf/elf-file.h"

namespace perfplug {

// In hex; empty if the kernel doesn't tell.
std::string running_kernel_build_id();
std::string loaded_module_build_id(std::string_view name);
std::string running_kernel_release();
// ELF's EM_* of this process; 0 if it has no vDSO to tell it.
uint16_t running_machine();

std::optional<ElfFile> own_vdso();

} // namespace perfplug
