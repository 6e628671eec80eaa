// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/explain/explained-file.h"

namespace perfplug {

struct NamedFunction {
    std::string name;
    const Function* function = nullptr;
    std::optional<uint64_t> asked_address{}; // if an offset was given
};

// As NAME@plt, or empty.
std::string stub_name(const BinaryIndex& code, const Function& stub);

// By a name as perf prints it or as the file has it, or by an address like 0x1a40. Either, or a
// section's name, may have an offset like +0x10. Static functions can share a name. Throws an Error
// that suggests other names if there is none.
std::vector<NamedFunction> find_functions(ExplainedFile& file, std::string_view wanted,
                                          std::string_view path);

} // namespace perfplug
