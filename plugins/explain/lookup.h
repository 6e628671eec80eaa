// SPDX-License-Identifier: MIT
#pragma once

#include "common/code/code.h"

namespace perfplug {

struct NamedFunction {
    std::string name;
    const Function* function = nullptr;
};

// By a name as perf prints it or as the file has it, or by an address like 0x1a40. Static functions
// can share a name. Throws an Error that suggests other names if there is none.
std::vector<NamedFunction> find_functions(Code& code, std::string_view wanted,
                                          std::string_view path);

} // namespace perfplug
