// SPDX-License-Identifier: MIT
// What a binary has and lacks, so that no remedy asks for what is there already.
#pragma once

#include "common/advice/setup.h"
#include "common/plugin/index.h"

namespace perfplug {

// Nothing if there is no such function, or it calls none.
std::optional<bool> calls_from_a_frame(const BinaryIndex& code, const Function* function);

// Whether the compiler was asked for these. The C library and assembly in the file may differ.
bool is_built_with_frame_pointers(const BinaryIndex& code);
bool is_built_with_unwind_tables(const BinaryIndex& code);

// Why the host has no binary for a user's module.
enum class Absence {
    elsewhere,    // on another machine
    not_in_symfs, // or another build is
    gone,
    replaced, // or damaged
    forbidden,
    not_elf,
};
Absence why_absent(const std::string& path, const Setup& setup);

} // namespace perfplug
