// SPDX-License-Identifier: MIT
#pragma once

#include <span>
#include <string>
#include <vector>

namespace perfplug::check {

struct InputPath {
    std::string path;
    std::string name;      // for the output
    bool is_named = false; // the user named it, so it must hold code
    std::string error;     // set for a folder that can't be read
};

// The operands in their order, with each folder replaced by the regular files below it, sorted.
// Symbolic links inside a folder are left out: what they lead to is there too, or isn't the
// folder's.
std::vector<InputPath> list_inputs(std::span<const char* const> operands);

} // namespace perfplug::check
