// SPDX-License-Identifier: MIT
#include "common/symbols/dwarf-package.h"

namespace perfplug {
namespace {

constexpr std::string_view split_info_section = ".debug_info.dwo";
constexpr uint32_t gnu_index_version = 2, standard_index_version = 5;

// By DW_SECT_* number. GNU's version had other tables where the range lists are now.
Bytes* indexed_part(SplitSections& sections, uint32_t column, uint32_t version) {
    switch (column) {
    case 1: return &sections.info;
    case 3: return &sections.abbreviations;
    case 6: return &sections.string_offsets;
    case 8: return version == standard_index_version ? &sections.range_lists : nullptr;
    default: return nullptr;
    }
}

// It takes four bytes in GNU's index, and two before two of padding in DWARF 5's.
uint32_t read_index_version(Cursor& index) {
    Cursor again = index;
    return index.u32() == gnu_index_version ? gnu_index_version : again.u16();
}

} // namespace

DwarfPackage::DwarfPackage(ElfFile file) : file_(std::move(file)) {
    whole_ = {.info = file_->contents_of(split_info_section),
              .abbreviations = file_->contents_of(".debug_abbrev.dwo"),
              .string_offsets = file_->contents_of(".debug_str_offsets.dwo"),
              .strings = file_->contents_of(".debug_str.dwo"),
              .range_lists = file_->contents_of(".debug_rnglists.dwo")};
    try {
        if (const Bytes index = file_->contents_of(".debug_cu_index"); !index.empty())
            read_index({index, file_->order()});
    } catch (const OutOfBounds&) {
        fail("{}: its index of units is damaged", file_.path());
    }
}

// After DWARF 5, 7.3.5.3: a hash table of ids and row numbers, the columns' sections, and then a
// table of offsets and one of sizes.
void DwarfPackage::read_index(Cursor index) {
    constexpr uint64_t most_columns = 16;
    const uint32_t version = read_index_version(index);
    if (version != gnu_index_version && version != standard_index_version)
        fail("{}: its index of units has the unknown version {}", file_.path(), version);
    const uint64_t columns = index.u32(), rows = index.u32(), slots = index.u32();
    if (columns > most_columns) throw OutOfBounds();
    const auto table = [&](uint64_t count, size_t size) {
        return Cursor(index.take_array(count, size), index.order());
    };
    Cursor ids = table(slots, sizeof(uint64_t)), row_numbers = table(slots, sizeof(uint32_t));
    const size_t row_size = columns * sizeof(uint32_t);
    const Cursor heading = table(1, row_size);
    const Cursor all_offsets = table(rows, row_size), all_sizes = table(rows, row_size);

    by_unit_id_.emplace();
    while (!ids.at_end()) {
        const uint64_t id = ids.u64(), row = row_numbers.u32();
        if (row == 0) continue; // an empty slot
        Cursor offsets = all_offsets, sizes = all_sizes;
        offsets.skip((row - 1) * row_size);
        sizes.skip((row - 1) * row_size);
        SplitSections unit = whole_;
        for (Cursor sections = heading; !sections.at_end();) {
            const uint32_t offset = offsets.u32(), size = sizes.u32();
            Bytes* part = indexed_part(unit, sections.u32(), version);
            if (!part) continue;
            *part = Cursor(*part, index.order(), offset).take(size);
        }
        by_unit_id_->emplace(id, unit);
    }
}

std::vector<SplitSections> DwarfPackage::candidates_for(uint64_t unit_id) const {
    if (by_unit_id_) {
        const auto found = by_unit_id_->find(unit_id);
        return found == by_unit_id_->end() ? std::vector<SplitSections>()
                                           : std::vector{found->second};
    }
    // gcc gives each type unit a section of this name too, and puts the code's unit last.
    std::vector<SplitSections> candidates;
    for (const Section& section : file_->sections())
        if (section.name == split_info_section)
            candidates.emplace_back(whole_).info = file_->contents(section);
    std::ranges::reverse(candidates);
    return candidates;
}

} // namespace perfplug
