// SPDX-License-Identifier: MIT
#include "common/index/links.h"

#include "common/base/sorted.h"
#include "common/index/functions.h"

namespace perfplug {
namespace {

std::pair<size_t, std::string_view> name_key(const Links::Export& exported) {
    return {exported.name_hash, exported.name};
}

} // namespace

Links::Links(const Arch& arch, const ElfView& elf) {
    const std::vector<ElfSymbol> symbols = elf.symbols_in(SHT_DYNSYM);
    for (const ElfSymbol& symbol : symbols)
        if (symbol.section != SHN_UNDEF &&
            (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC))
            by_name_.push_back(
                {symbol.name,
                 {arch.abi.entry_point(elf, symbol.value), symbol.type == STT_GNU_IFUNC},
                 hash_of(symbol.name)});
    by_definition_ = by_name_;
    std::ranges::stable_sort(by_name_, {}, name_key);
    std::ranges::stable_sort(by_definition_, {}, &Export::definition);

    // Unlike a pointer in data, a slot of these sections never changes once it is bound.
    const Section* const tables[] = {elf.section(".got"), elf.section(".got.plt"),
                                     elf.section(".plt"), elf.section(".iplt")};
    for (const Section& section : elf.sections()) {
        const uint32_t type = section.header.sh_type;
        if ((type != SHT_RELA && type != SHT_REL) || !(section.header.sh_flags & SHF_ALLOC))
            continue;
        const auto addend_of = [&](const Relocation& relocation) -> uint64_t {
            return type == SHT_RELA ? relocation.addend
                                    : elf.word_at(relocation.offset).value_or(0);
        };
        for (const Relocation& relocation : elf.relocations(section)) {
            Slot content{relocation.symbol < symbols.size() ? symbols[relocation.symbol].name : "",
                         {}};
            if (content.name.empty())
                content.definition = {arch.abi.entry_point(elf, addend_of(relocation)),
                                      relocation.type == arch.abi.ifunc_relocation};
            const auto holds_it = [&](const Section* slots) {
                return slots && slots->contains(relocation.offset);
            };
            add(content, relocation.offset, std::ranges::any_of(tables, holds_it),
                section.name == ".rela.plt" || section.name == ".rel.plt");
        }
    }
    std::ranges::stable_sort(slots_, {}, &PlacedSlot::address);
    slots_by_content_ = slots_;
    std::ranges::stable_sort(slots_by_content_, {}, &PlacedSlot::content);
    std::ranges::sort(stored_names_);
    drop_repeats(stored_names_);
}

void Links::add(const Slot& content, uint64_t address, bool is_slot, bool is_only_called) {
    if (is_slot) slots_.push_back({address, content});
    if (is_only_called) return;
    if (content.name.empty())
        stored_addresses_.push_back(content.definition.address);
    else
        stored_names_.push_back(content.name);
}

std::span<const Links::Export> Links::exported(std::string_view name) const {
    return all_with_key(by_name_, std::pair(hash_of(name), name), name_key);
}

std::span<const Links::Export> Links::exported(Definition definition) const {
    return all_with_key(by_definition_, definition, &Export::definition);
}

bool Links::is_resolver(uint64_t address) const {
    const Definition resolver{address, true};
    return !exported(resolver).empty() || !slots_with({"", resolver}).empty();
}

const Slot* Links::slot_at(uint64_t address) const {
    const std::span found = all_with_key(slots_, address, &PlacedSlot::address);
    return found.empty() ? nullptr : &found.back().content;
}

std::span<const Links::PlacedSlot> Links::slots_with(const Slot& content) const {
    return all_with_key(slots_by_content_, content, &PlacedSlot::content);
}

} // namespace perfplug
