// SPDX-License-Identifier: MIT
// An interpreter's own functions, which in a stripped file only CFI delimits. x86-64 and arm64.
#pragma once

#include "common/elf/cfi.h"

namespace perfplug {

// With the part that the compiler has moved away as cold.
class FunctionRanges {
public:
    FunctionRanges(const Cfi& cfi, const FrameEntry& function);

    bool contains(uint64_t address) const {
        return (address >= start_ && address < end_) ||
               (address >= cold_start_ && address < cold_end_);
    }

private:
    uint64_t start_, end_, cold_start_ = 0, cold_end_ = 0;
};

struct DirectBranch {
    uint64_t end; // of the instruction
    const FrameEntry* target;
    bool is_call;
};

// Null without a symbol or CFI.
const FrameEntry* function_named(const ElfView& elf, const Cfi& cfi, std::string_view name);
// Its calls and jumps to other functions. Other bytes seldom look like one that hits a start.
std::vector<DirectBranch> branches_of(const ElfView& elf, const Cfi& cfi,
                                      const FrameEntry& function);
// Whether a call through a register or a pointer ends at this address of the file's code.
bool follows_indirect_call(const ElfView& elf, uint64_t address);

} // namespace perfplug
