// SPDX-License-Identifier: MIT
#include "common/elf/relocate.h"

#include <algorithm>

namespace perfplug {
namespace {

constexpr uint64_t first_address = 0x10000; // well above the small numbers that code is full of
constexpr uint64_t spacing = 16;

uint64_t symbol_count(const ElfView& elf) {
    const Section* table = elf.section_of_type(SHT_SYMTAB);
    return table ? elf.contents(*table).size() / sizeof(Elf64_Sym) : 0;
}

template <std::unsigned_integral T>
void patch(uint8_t* at, uint64_t value, uint64_t mask, std::endian order) {
    store<T>(at, T((load<T>(at, order) & ~mask) | (value & mask)), order);
}

} // namespace

void verify_layout(const ElfView& elf) {
    const uint64_t table = elf.section_table_offset(), file_size = elf.image().size();
    if (table != 0 && elf.sections().empty()) fail("its section headers are cut off");

    std::vector<std::pair<uint64_t, uint64_t>> extents = {{0, sizeof(Elf64_Ehdr)}};
    if (table != 0) extents.emplace_back(table, elf.sections().size() * sizeof(Elf64_Shdr));
    for (const Section& section : elf.sections())
        if (section.has_bytes())
            extents.emplace_back(section.header.sh_offset, section.header.sh_size);
    std::ranges::sort(extents);

    uint64_t end = 0;
    for (const auto& [offset, size] : extents) {
        if (offset > file_size || size > file_size - offset) fail("a section is cut off");
        if (offset < end) fail("its sections overlap");
        end = offset + size;
    }
}

const Section* relocated_section(const ElfView& elf, const Section& table) {
    if (table.header.sh_type != SHT_RELA || table.header.sh_info >= elf.sections().size())
        return nullptr;
    const Section& target = elf.sections()[table.header.sh_info];
    // Patching a string table could take away its last NUL.
    return target.header.sh_type == SHT_STRTAB || !target.has_bytes() ? nullptr : &target;
}

void place_sections(const ElfView& elf) {
    uint64_t next = first_address + spacing * symbol_count(elf);
    // Code first, to keep it within a branch's reach of the undefined symbols.
    for (const bool code : {true, false}) {
        for (const Section& section : elf.sections()) {
            if (section.is_code() != code) continue;
            GElf_Shdr header = section.header;
            header.sh_addr = 0;
            if (code || (header.sh_flags & SHF_ALLOC) || section.name.starts_with(".discard.")) {
                header.sh_addr = next;
                next += (elf.contents(section).size() / spacing + 2) * spacing;
            }
            gelf_update_shdr(section.handle, &header);
        }
    }
}

std::vector<ElfSymbol> placed_symbols(const ElfView& elf) {
    std::vector<ElfSymbol> symbols = elf.symbols_in(SHT_SYMTAB);
    for (size_t index = 1; index < symbols.size(); ++index) {
        ElfSymbol& symbol = symbols[index];
        if (symbol.section == SHN_UNDEF)
            symbol.value = first_address + spacing * index;
        else if (symbol.section < elf.sections().size())
            symbol.value += elf.sections()[symbol.section].header.sh_addr;
    }
    return symbols;
}

std::vector<uint64_t> relocate(const ElfView& elf, const Section& table,
                               std::span<const ElfSymbol> symbols, RelocationKinds kinds) {
    const Section& target = elf.sections()[table.header.sh_info];
    const Bytes bytes = elf.contents(target);
    std::vector<uint64_t> pointers;
    for (const Relocation& relocation : elf.relocations(table)) {
        const auto kind = std::ranges::find(kinds, relocation.type, &RelocationKind::type);
        if (kind == kinds.end()) continue;
        if (relocation.symbol >= symbols.size() || relocation.offset > bytes.size() ||
            bytes.size() - relocation.offset < kind->size)
            fail("a relocation in {} is out of bounds", table.name);

        uint64_t value = symbols[relocation.symbol].value + relocation.addend;
        if (kind->is_relative) value -= target.header.sh_addr + relocation.offset;
        if (kind->shift != 0) value = value >> kind->shift << std::countr_zero(kind->mask);
        auto* at = const_cast<uint8_t*>(bytes.data()) + relocation.offset;
        const std::endian order = kind->is_little_endian ? std::endian::little : elf.order();
        if (kind->size == sizeof(uint32_t)) {
            patch<uint32_t>(at, value, kind->mask, order);
        } else {
            patch<uint64_t>(at, value, kind->mask, order);
            if (!kind->is_relative) pointers.push_back(value);
        }
    }
    return pointers;
}

} // namespace perfplug
