// SPDX-License-Identifier: MIT
// The programs in the running kernel. A refusal names the capability that is lacking.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/bpf-utils/program.h"

namespace perfplug::bpf {

struct LoadedProgram {
    Program program;
    std::string withheld; // what the kernel kept from us, and what it wants for that; or empty
};

std::vector<uint32_t> loaded_program_ids();

// Nothing if no program has this id.
std::optional<LoadedProgram> fetch_program(uint32_t id);

// A program, or a link to one, that is pinned in a BPF file system.
LoadedProgram fetch_pinned_program(const std::string& path);

} // namespace perfplug::bpf
