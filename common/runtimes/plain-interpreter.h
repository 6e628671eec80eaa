// SPDX-License-Identifier: MIT
// An interpreter whose stacks are plain C, and whose own frames we can't read. It is known only so
// that `record` and `report` can say why they show none of the program's functions.
#pragma once

#include "common/runtimes/runtime.h"

namespace perfplug {

// `function` is on the stack whenever a script runs. It has to be exported, and so outlast `strip`.
template <const std::string_view& function>
constexpr Runtime plain_interpreter(std::string_view key, std::string_view name) {
    return {.key = key,
            .name = name,
            .is_in =
                [](const ElfView& elf) {
                    return section_holds(elf, ".dynstr", function) && defines_symbol(elf, function);
                },
            .interpreter = function};
}

} // namespace perfplug
