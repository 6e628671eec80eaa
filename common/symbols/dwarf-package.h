// SPDX-License-Identifier: MIT
// A file of split DWARF: a .dwo, an object that holds its own .dwo sections, or a .dwp that packs
// many. libdw reads packages only from 0.191, and looks for each of these in too few places.
#pragma once

#include <optional>

#include "common/base/hash-map.h"
#include "common/elf/elf-file.h"

namespace perfplug {

// The sections that a split unit's tree is read from, cut down to that unit's parts.
struct SplitSections {
    Bytes info, abbreviations, string_offsets, strings, range_lists;
};

class DwarfPackage {
public:
    // No section of `file` may be compressed. Throws an Error if its index is damaged.
    explicit DwarfPackage(ElfFile file);

    const ElfFile& file() const { return file_; }
    // Where the unit with this id may be. Without an index there is no telling before it is read.
    std::vector<SplitSections> candidates_for(uint64_t unit_id) const;

private:
    void read_index(Cursor index);

    ElfFile file_;
    SplitSections whole_;
    std::optional<HashMap<uint64_t, SplitSections>> by_unit_id_;
};

} // namespace perfplug
