// SPDX-License-Identifier: MIT
#include "common/symbols/split-unit.h"

#include <dwarf.h>

#include "common/elf/encoded-values.h"
#include "common/symbols/file-search.h"

namespace perfplug {
namespace {

// The part of one of the skeleton's sections that starts where an attribute says. libdw has
// unpacked the section by now.
Bytes skeleton_part(const ElfView& elf, std::string_view name, Dwarf_Die& skeleton,
                    std::initializer_list<unsigned> base_attributes) {
    const Section* section = debug_section(elf, name);
    const Bytes whole = section ? elf.contents(*section) : Bytes();
    Dwarf_Word base = 0;
    Dwarf_Attribute attribute;
    for (const unsigned candidate : base_attributes)
        if (dwarf_attr(&skeleton, candidate, &attribute) && dwarf_formudata(&attribute, &base) != 0)
            return {};
    return base <= whole.size() ? whole.subspan(base) : Bytes();
}

bool add_section(Elf* elf, uint32_t type, size_t name_offset, Bytes contents) {
    Elf_Scn* section = elf_newscn(elf);
    Elf_Data* data = elf_newdata(section);
    if (!data) return false;
    data->d_buf = const_cast<uint8_t*>(contents.data());
    data->d_size = contents.size();
    GElf_Shdr header{};
    header.sh_name = name_offset;
    header.sh_type = type;
    header.sh_size = contents.size();
    return gelf_update_shdr(section, &header);
}

bool is_address_index(unsigned form) {
    return form == DW_FORM_GNU_addr_index || form == DW_FORM_addrx ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

uint64_t number_in(Dwarf_Attribute& attribute) {
    Dwarf_Word number = 0;
    if (dwarf_formudata(&attribute, &number) != 0) throw OutOfBounds();
    return number;
}

} // namespace

std::unique_ptr<SplitUnit> SplitUnit::open(Dwarf_Die skeleton, const DwarfPackage& package) {
    uint64_t id = 0;
    if (dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr) != 0)
        return nullptr;
    for (const SplitSections& sections : package.candidates_for(id)) {
        auto unit = std::make_unique<SplitUnit>();
        if (!unit->open_sections(package.file().view(), sections) || !unit->find_root(id)) continue;
        unit->read_skeleton(skeleton);
        return unit;
    }
    return nullptr;
}

// Shows libdw a .dwo file that holds just these sections, and copies none of them.
bool SplitUnit::open_sections(const ElfView& like, const SplitSections& sections) {
    using namespace std::string_view_literals;
    static constexpr auto names =
        "\0.debug_info.dwo\0.debug_abbrev.dwo\0.debug_str_offsets.dwo\0.debug_str.dwo\0"sv;
    sections_ = sections;
    order_ = like.order();
    elf_.reset(elf_clone(like.handle(), ELF_C_EMPTY));
    GElf_Ehdr header;
    if (!elf_ || !gelf_getehdr(like.handle(), &header) ||
        !gelf_newehdr(elf_.get(), header.e_ident[EI_CLASS]))
        return false;
    header.e_shstrndx = 1;
    if (!gelf_update_ehdr(elf_.get(), &header) ||
        !add_section(elf_.get(), SHT_STRTAB, 0, bytes_of(names)))
        return false;
    size_t name = 0;
    for (const Bytes contents :
         {sections.info, sections.abbreviations, sections.string_offsets, sections.strings}) {
        name = names.find('\0', name) + 1;
        if (!add_section(elf_.get(), SHT_PROGBITS, name, contents)) return false;
    }
    // libdw trusts that the last string ends.
    if (!sections.strings.empty() && sections.strings.back() != 0) return false;
    dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
    return dwarf_ != nullptr;
}

bool SplitUnit::find_root(uint64_t unit_id) {
    uint8_t type = 0;
    uint64_t id = 0;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf_.get(), unit, &unit, &version_, &type, &root_, nullptr) == 0;)
        if (type == DW_UT_split_compile && root_.addr &&
            dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &id, &address_size_,
                          &offset_size_) == 0 &&
            id == unit_id)
            return true;
    return false;
}

void SplitUnit::read_skeleton(Dwarf_Die skeleton) {
    const ElfView elf(dwarf_getelf(dwarf_cu_getdwarf(skeleton.cu)));
    addresses_ = skeleton_part(elf, "debug_addr", skeleton, {DW_AT_addr_base, DW_AT_GNU_addr_base});
    gnu_range_lists_ = skeleton_part(elf, "debug_ranges", skeleton, {DW_AT_GNU_ranges_base});
    Dwarf_Attribute low;
    if (dwarf_attr(&skeleton, DW_AT_low_pc, &low)) dwarf_formaddr(&low, &base_address_);
}

uint64_t SplitUnit::indexed_address(uint64_t index) const {
    Cursor table(addresses_, order_);
    table.take_array(index, address_size_);
    return table.word(address_size_);
}

uint64_t SplitUnit::list_offset(Dwarf_Attribute& ranges) const {
    if (ranges.form != DW_FORM_rnglistx) {
        // libdw would check the offset against a section that it doesn't have.
        Cursor value(sections_.info, order_, ranges.valp - sections_.info.data());
        return value.word(offset_size_);
    }
    // A table of offsets follows the header: a length, a version, two sizes and a count.
    const uint64_t table_start = (offset_size_ == sizeof(uint64_t) ? 12 : 4) + 8;
    Cursor table(sections_.range_lists, order_, table_start);
    table.take_array(number_in(ranges), offset_size_);
    return table_start + table.word(offset_size_);
}

// DWARF 4, 2.17.3.
void SplitUnit::read_gnu_list(Cursor list, std::vector<AddressRange>& ranges) const {
    const uint64_t sets_base = address_size_ == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
    for (uint64_t base = base_address_;;) {
        const uint64_t start = list.word(address_size_), end = list.word(address_size_);
        if (start == 0 && end == 0) return;
        if (start == sets_base)
            base = end;
        else
            ranges.push_back({base + start, base + end});
    }
}

// DWARF 5, 2.17.3. A split unit has no relocations, so none of the kinds with plain addresses.
void SplitUnit::read_list(Cursor list, std::vector<AddressRange>& ranges) const {
    for (uint64_t base = base_address_;;) {
        const uint8_t kind = list.u8();
        if (kind == DW_RLE_end_of_list || kind > DW_RLE_offset_pair) return;
        const uint64_t first = read_uleb128(list);
        if (kind == DW_RLE_base_addressx) {
            base = indexed_address(first);
            continue;
        }
        const uint64_t second = read_uleb128(list);
        if (kind == DW_RLE_offset_pair)
            ranges.push_back({base + first, base + second});
        else if (kind == DW_RLE_startx_endx)
            ranges.push_back({indexed_address(first), indexed_address(second)});
        else
            ranges.push_back({indexed_address(first), indexed_address(first) + second});
    }
}

std::vector<AddressRange> SplitUnit::ranges_of(Dwarf_Die& die) const {
    std::vector<AddressRange> ranges;
    Dwarf_Attribute low, high, list;
    try {
        if (dwarf_attr(&die, DW_AT_low_pc, &low) && dwarf_attr(&die, DW_AT_high_pc, &high) &&
            is_address_index(low.form)) {
            const uint64_t start = indexed_address(number_in(low)), limit = number_in(high);
            ranges.push_back(
                {start, is_address_index(high.form) ? indexed_address(limit) : start + limit});
        } else if (dwarf_attr(&die, DW_AT_ranges, &list) && version_ < 5) {
            read_gnu_list(Cursor(gnu_range_lists_, order_, list_offset(list)), ranges);
        } else if (dwarf_attr(&die, DW_AT_ranges, &list)) {
            read_list(Cursor(sections_.range_lists, order_, list_offset(list)), ranges);
        }
    } catch (const Error&) { // what was read so far stands
    }
    return ranges;
}

} // namespace perfplug
