// SPDX-License-Identifier: MIT
#include "common/check/source-lines.h"

#include <map>

namespace perfplug::check {
namespace {

void add_line(Dwarf_Die& unit, uint64_t address, FrameFinding& finding) {
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    int number = 0;
    if (!file || dwarf_lineno(line, &number) != 0 || number <= 0) return;
    finding.source_file = file;
    finding.line = number;
}

} // namespace

// By the units' own ranges, since clang writes no .debug_aranges.
void add_source_lines(Dwarf* dwarf, std::span<const uint64_t> addresses,
                      std::span<FrameFinding> findings) {
    if (!dwarf) return;
    std::multimap<uint64_t, FrameFinding*> wanted;
    for (size_t index = 0; index < addresses.size(); ++index)
        wanted.emplace(addresses[index], &findings[index]);

    Dwarf_CU* next = nullptr;
    Dwarf_Die unit;
    while (dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0) {
        Dwarf_Addr base = 0, start = 0, end = 0;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;) {
            if (start == 0) continue; // code that the linker discarded
            auto item = wanted.lower_bound(start);
            for (; item != wanted.end() && item->first < end; item = wanted.erase(item))
                add_line(unit, item->first, *item->second);
        }
    }
}

} // namespace perfplug::check
