// SPDX-License-Identifier: MIT
#pragma once

#include <elfutils/libdw.h>

#include <functional>
#include <memory>
#include <vector>

#include "common/symbols/jit-lines.h"
#include "common/symbols/nested-ranges.h"

namespace perfplug {

class SplitDwarf;

// A function at an address, by DWARF. Strings last as long as the Binary; null where unknown.
struct SourceFunction {
    const char* linkage_name = nullptr; // or its plain name
    const char* file = nullptr;
    uint32_t line = 0;
};

// Finds functions and source lines by address. Units are found by their own ranges, since clang
// writes no .debug_aranges, and each unit's tree is walked once, when an address first falls in it.
class SourceIndex {
public:
    // `charge` is told roughly how much memory each unit has taken.
    SourceIndex(Dwarf* dwarf, SplitDwarf& split_dwarf, std::function<void(uint64_t)> charge);
    ~SourceIndex();

    std::vector<SourceFunction> functions_at(uint64_t address);

    struct Range {
        uint64_t start, end;
        uint32_t owner; // the index of a unit, or of a scope in its unit
    };

private:
    class Unit;

    SplitDwarf& split_dwarf_;
    std::function<void(uint64_t)> charge_;
    std::vector<Dwarf_Die> roots_;
    std::vector<std::unique_ptr<Unit>> units_; // for each root; null until it is needed
    NestedRanges<Range> ranges_;
    std::vector<JitLine> jit_lines_; // in place of all that
};

} // namespace perfplug
