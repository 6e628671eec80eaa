// SPDX-License-Identifier: MIT
#include "plugins/explain/object-linker.h"

namespace perfplug {
namespace {

// A copy of an ELF64 file, whose fields are set in its own byte order.
class PatchedElf {
public:
    explicit PatchedElf(const ElfView& elf)
        : bytes_(elf.image().begin(), elf.image().end()), order_(elf.order()) {}

    template <class Field>
    void set(uint64_t offset, uint64_t value) {
        if (offset + sizeof(Field) > bytes_.size()) bytes_.resize(offset + sizeof(Field));
        store<Field>(&bytes_[offset], Field(value), order_);
    }
    void overwrite(uint64_t offset, Bytes bytes) { std::ranges::copy(bytes, &bytes_[offset]); }

    uint64_t size() const { return bytes_.size(); }
    std::vector<uint8_t> take() && { return std::move(bytes_); }

private:
    std::vector<uint8_t> bytes_;
    std::endian order_;
};

// What holds functions or their CFI. Compressed CFI is left out, since it can't be relocated.
bool is_needed(const Section& section) {
    return section.has_bytes() && !(section.header.sh_flags & SHF_COMPRESSED) &&
           (section.is_code() || section.name == ".eh_frame" || section.name == ".debug_frame" ||
            section.name == ".opd");
}

void add_segments(const ElfView& elf, PatchedElf& linked) {
    const uint64_t table = (linked.size() / sizeof(uint64_t) + 1) * sizeof(uint64_t);
    uint64_t count = 0;
    for (const Section& section : elf.sections()) {
        const GElf_Shdr& header = section.header;
        if (!is_needed(section) || header.sh_addr == 0) continue;
        const uint64_t at = table + count++ * sizeof(Elf64_Phdr);
        linked.set<Elf64_Word>(at + offsetof(Elf64_Phdr, p_type), PT_LOAD);
        linked.set<Elf64_Word>(at + offsetof(Elf64_Phdr, p_flags),
                               section.is_code() ? PF_R | PF_X : PF_R);
        linked.set<Elf64_Off>(at + offsetof(Elf64_Phdr, p_offset), header.sh_offset);
        linked.set<Elf64_Addr>(at + offsetof(Elf64_Phdr, p_vaddr), header.sh_addr);
        linked.set<Elf64_Xword>(at + offsetof(Elf64_Phdr, p_filesz), header.sh_size);
        linked.set<Elf64_Xword>(at + offsetof(Elf64_Phdr, p_memsz), header.sh_size);
        linked.set<Elf64_Xword>(at + offsetof(Elf64_Phdr, p_align), 1);
    }
    if (count >= PN_XNUM) fail("it has over {} sections of code; link it first", PN_XNUM - 1);
    linked.set<Elf64_Off>(offsetof(Elf64_Ehdr, e_phoff), count == 0 ? 0 : table);
    linked.set<Elf64_Half>(offsetof(Elf64_Ehdr, e_phentsize), sizeof(Elf64_Phdr));
    linked.set<Elf64_Half>(offsetof(Elf64_Ehdr, e_phnum), count);
}

} // namespace

ElfFile link_object(const ElfFile& object, const Arch& arch) {
    if (arch.abi.relocations.empty() || object->word_size() != sizeof(uint64_t))
        fail("it is not linked, so its CFI has no addresses; link it, as with ld -shared");
    verify_layout(object.view());
    place_sections(object.view());
    const ElfView elf(object->handle());
    const std::vector<ElfSymbol> symbols = placed_symbols(elf);
    for (const Section& table : elf.sections())
        if (const Section* target = relocated_section(elf, table); target && is_needed(*target))
            relocate(elf, table, symbols, arch.abi.relocations);

    PatchedElf linked(elf);
    linked.set<Elf64_Half>(offsetof(Elf64_Ehdr, e_type), ET_DYN);
    for (const Section& section : elf.sections()) {
        const uint64_t at = elf.section_table_offset() + section.index * sizeof(Elf64_Shdr);
        linked.set<Elf64_Addr>(at + offsetof(Elf64_Shdr, sh_addr), section.header.sh_addr);
        if (is_needed(section))
            linked.overwrite(section.header.sh_offset, elf.contents(section));
        else if (section.name == ".debug_frame")
            linked.set<Elf64_Word>(at + offsetof(Elf64_Shdr, sh_name), 0);
    }
    if (const Section* table = elf.section_of_type(SHT_SYMTAB))
        for (size_t index = 0; index < symbols.size(); ++index)
            if (symbols[index].section != SHN_UNDEF)
                linked.set<Elf64_Addr>(table->header.sh_offset + index * sizeof(Elf64_Sym) +
                                           offsetof(Elf64_Sym, st_value),
                                       symbols[index].value);
    add_segments(elf, linked);
    return ElfFile::from_memory(std::move(linked).take(), object.path());
}

} // namespace perfplug
