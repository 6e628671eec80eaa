// SPDX-License-Identifier: MIT
#pragma once

#include "common/elf/elf-file.h"

namespace perfplug::python {

inline constexpr std::string_view loop_name = "_PyEval_EvalFrameDefault";

// Where a file has the interpreter's C loop, with the parts that a compiler has split off.
class LoopCode {
public:
    explicit LoopCode(const ElfView& elf);

    bool contains(uint64_t address) const {
        return std::ranges::any_of(
            parts_, [&](const Part& part) { return address - part.start < part.size; });
    }

private:
    struct Part {
        uint64_t start, size;
    };

    void add_unnamed_parts(const ElfView& elf);

    std::vector<Part> parts_;
};

} // namespace perfplug::python
