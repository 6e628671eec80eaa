// SPDX-License-Identifier: MIT
// With -gsplit-dwarf, a binary keeps a skeleton of each unit, with its addresses and lines. The
// tree of functions is in another file.
#pragma once

#include <elfutils/libdw.h>

#include <memory>

#include "common/symbols/dwarf-package.h"

namespace perfplug {

struct AddressRange {
    uint64_t start = 0, end = 0;
};

// Such a tree. libdw reads its entries, but has no call that would tie it to its skeleton, so
// whatever holds an address is resolved here.
class SplitUnit {
public:
    // Null unless `package`, which must outlive the result, has the unit of this skeleton.
    static std::unique_ptr<SplitUnit> open(Dwarf_Die skeleton, const DwarfPackage& package);

    Dwarf_Die root() const { return root_; }
    // The code of an entry of the tree. A damaged list ends early.
    std::vector<AddressRange> ranges_of(Dwarf_Die& die) const;

private:
    bool open_sections(const ElfView& like, const SplitSections& sections);
    bool find_root(uint64_t unit_id);
    void read_skeleton(Dwarf_Die skeleton);

    uint64_t indexed_address(uint64_t index) const;
    uint64_t list_offset(Dwarf_Attribute& ranges) const;
    void read_gnu_list(Cursor list, std::vector<AddressRange>& ranges) const;
    void read_list(Cursor list, std::vector<AddressRange>& ranges) const;

    Handle<Elf, elf_end> elf_;
    Handle<Dwarf, dwarf_end> dwarf_;
    Dwarf_Die root_{};
    SplitSections sections_;
    std::endian order_ = std::endian::native;
    Dwarf_Half version_ = 0;
    uint8_t address_size_ = 0, offset_size_ = 0;

    // From the skeleton.
    uint64_t base_address_ = 0;
    Bytes addresses_, gnu_range_lists_;
};

} // namespace perfplug
