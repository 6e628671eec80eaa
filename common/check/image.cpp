// SPDX-License-Identifier: MIT
#include "common/check/image.h"

namespace perfplug::check {
namespace {

constexpr std::string_view kernel_sections[] = {
    ".modinfo", ".altinstructions", "__bug_table", "__ex_table", "__jump_table", "__ksymtab",
};

bool has_kernel_sections(const ElfView& elf) {
    return std::ranges::any_of(elf.sections(), [](const Section& section) {
        return section.name.starts_with(".discard.") ||
               std::ranges::count(kernel_sections, section.name) != 0;
    });
}

ElfView placed(const ElfView& elf) {
    if (elf.type() != ET_REL) return elf;
    place_sections(elf);
    return ElfView(elf.handle());
}

} // namespace

std::string_view obstacle(const ElfView& elf) {
    if (elf.word_size() != sizeof(uint64_t)) return "32-bit code is not supported";
    if (elf.type() != ET_REL && elf.type() != ET_EXEC && elf.type() != ET_DYN)
        return "it is neither an object file, a library nor a program";
    verify_layout(elf);
    if (elf.sections().empty()) return "it has no section headers";

    const auto any = [&](auto test) { return std::ranges::any_of(elf.sections(), test); };
    if (any([](const Section& s) { return s.is_code() && s.has_bytes(); })) return {};
    if (any([](const Section& s) { return s.is_code() && s.header.sh_size != 0; }))
        return "it holds only debug information";
    if (any([](const Section& s) { return s.name.starts_with(".gnu.lto_"); }))
        return "it holds only LTO bytecode; check the linked file";
    return {};
}

Image::Image(const Arch& arch, const ElfView& elf, const ElfView* debug)
    : elf_(placed(elf)),
      debug_(debug && !is_relocatable() ? *debug : elf_),
      is_kernel_(has_kernel_sections(elf_)),
      is_stripped_(!elf_.section_of_type(SHT_SYMTAB) && !debug_.section_of_type(SHT_SYMTAB)),
      names_its_compiler_(elf_.section(".comment") != nullptr),
      symbols_(fullest_symbols(elf_, &debug_)),
      index_(arch, elf_,
             {.debug = &debug_,
              .on_damage = [](const Error& error) { throw error; },
              .debug_frame =
                  [this] {
                      prepare_debug_sections(".debug_frame");
                      return debug_.contents_of(".debug_frame");
                  }}) {
    find_regions();
    if (is_relocatable()) {
        link_object();
    } else {
        for (const Region& region : regions_)
            if (region.section->header.sh_type == SHT_RELA)
                read_dynamic_relocations(*region.section);
        name_stubs();
    }
    std::ranges::sort(imports_, {}, &Import::address);
    std::ranges::sort(code_pointers_);
}

void Image::find_regions() {
    for (const Section& section : elf_.sections()) {
        const uint64_t start = section.header.sh_addr;
        if (!section.has_bytes() || (start == 0 && !section.is_code())) continue;
        regions_.push_back({start, elf_.contents(section), &section});
        if (regions_.back().end() <= start) fail("section {} can't be read", section.name);
    }
    std::ranges::sort(regions_, {}, &Region::start);
    for (size_t index = 1; index < regions_.size(); ++index)
        if (regions_[index].start < regions_[index - 1].end()) fail("its sections share addresses");
}

void Image::link_object() {
    for (const ElfSymbol& symbol : symbols_)
        if (symbol.section == SHN_UNDEF) imports_.push_back({symbol.value, symbol.name});
    for (const Section& table : elf_.sections()) {
        const Section* target = relocated_section(elf_, table);
        if (!target || target->header.sh_addr == 0) continue;
        for (const uint64_t pointer : relocate(elf_, table, symbols_, arch().abi.relocations))
            if (is_code(pointer)) code_pointers_.push_back(pointer);
    }
}

void Image::read_dynamic_relocations(const Section& table) {
    const std::vector<ElfSymbol> symbols = elf_.symbols_in(SHT_DYNSYM);
    for (const Relocation& relocation : elf_.relocations(table)) {
        if (relocation.symbol == 0 && is_code(relocation.addend)) {
            pointers_.push_back({relocation.offset, uint64_t(relocation.addend)});
            code_pointers_.push_back(relocation.addend);
        } else if (relocation.symbol != 0 && relocation.symbol < symbols.size()) {
            imports_.push_back({relocation.offset, symbols[relocation.symbol].name});
        }
    }
    std::ranges::sort(pointers_, {}, &Pointer::slot);
}

void Image::name_stubs() {
    std::ranges::sort(imports_, {}, &Import::address);
    std::vector<Import> stubs;
    for (const Function& stub : index_.functions().stubs())
        stubs.push_back({stub.start, import_at(stub.slot)});
    imports_.insert(imports_.end(), stubs.begin(), stubs.end());
}

const Region* Image::region_at(uint64_t address) const {
    const auto after = std::ranges::upper_bound(regions_, address, {}, &Region::start);
    return after != regions_.begin() && address < after[-1].end() ? &after[-1] : nullptr;
}

bool Image::is_code(uint64_t address) const {
    const Region* region = region_at(address);
    return region && region->section->is_code();
}

Bytes Image::bytes_at(uint64_t address) const {
    const Region* region = region_at(address);
    return region ? region->bytes.subspan(address - region->start) : Bytes();
}

std::optional<uint64_t> Image::pointer_at(uint64_t address) const {
    const auto found = std::ranges::lower_bound(pointers_, address, {}, &Pointer::slot);
    if (found != pointers_.end() && found->slot == address) return found->value;
    const Bytes bytes = bytes_at(address);
    if (bytes.size() < sizeof(uint64_t)) return std::nullopt;
    return load<uint64_t>(bytes.data(), elf_.order());
}

std::string_view Image::import_at(uint64_t address) const {
    const auto found = std::ranges::lower_bound(imports_, address, {}, &Import::address);
    return found != imports_.end() && found->address == address ? found->name : "";
}

// This may run twice, since a relocation overwrites its field and adds nothing to it.
void Image::prepare_debug_sections(std::string_view prefix) {
    for (const Section& section : debug_.sections())
        if (section.name.starts_with(prefix) && (section.header.sh_flags & SHF_COMPRESSED))
            elf_compress(section.handle, 0, 0);
    if (!is_relocatable()) return;
    for (const Section& table : elf_.sections())
        if (const Section* target = relocated_section(elf_, table))
            if (target->name.starts_with(prefix))
                relocate(elf_, table, symbols_, arch().abi.relocations);
}

Dwarf* Image::dwarf() {
    if (!dwarf_) {
        prepare_debug_sections(".debug_");
        dwarf_.emplace(dwarf_begin_elf(debug_.handle(), DWARF_C_READ, nullptr));
    }
    return dwarf_->get();
}

} // namespace perfplug::check
