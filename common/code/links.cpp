// SPDX-License-Identifier: MIT
#include "common/code/links.h"

#include "common/code/functions.h"

namespace perfplug {
namespace {

// Unlike a pointer in data, a slot of these sections never changes once it is bound.
std::vector<const Section*> slot_sections(const ElfView& elf) {
    std::vector<const Section*> sections;
    for (const std::string_view name : {".got", ".got.plt", ".plt", ".iplt"})
        if (const Section* section = elf.section(name)) sections.push_back(section);
    return sections;
}

} // namespace

Links::Links(const Arch& arch, const ElfView& elf) {
    const Section* table = elf.section_of_type(SHT_DYNSYM);
    const std::vector<ElfSymbol> symbols = table ? elf.symbols(*table) : std::vector<ElfSymbol>();
    for (const ElfSymbol& symbol : symbols)
        if (symbol.section != SHN_UNDEF &&
            (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC))
            exports.push_back(
                {symbol.name, {entry_point(elf, symbol.value), symbol.type == STT_GNU_IFUNC}});
    std::ranges::stable_sort(exports, {}, &Export::name);

    const std::vector<const Section*> tables = slot_sections(elf);
    for (const Section& section : elf.sections()) {
        if (section.header.sh_type != SHT_RELA || !(section.header.sh_flags & SHF_ALLOC)) continue;
        const bool is_only_called = section.name == ".rela.plt";
        for (const Relocation& relocation : elf.relocations(section)) {
            const Slot slot{
                relocation.symbol < symbols.size() ? symbols[relocation.symbol].name : "",
                {entry_point(elf, relocation.addend), relocation.type == arch.ifunc_relocation}};
            if (std::ranges::any_of(tables, [&](const Section* slots) {
                    return slots->contains(relocation.offset);
                }))
                slots[relocation.offset] = slot;
            if (is_only_called) continue;
            if (slot.name.empty())
                stored_addresses.push_back(slot.definition.address);
            else
                stored_names.push_back(slot.name);
        }
    }
    std::ranges::sort(stored_addresses);
    std::ranges::sort(stored_names);
}

std::span<const Links::Export> Links::exported(std::string_view name) const {
    return std::ranges::equal_range(exports, name, {}, &Export::name);
}

} // namespace perfplug
