// SPDX-License-Identifier: MIT
#include "common/elf/elf-file.h"

#include <elfutils/libdwelf.h>

#include "common/base/file.h"
#include "common/base/text.h"

namespace perfplug {
namespace {

Handle<Elf, elf_end> checked(Elf* opened, const std::string& name) {
    Handle<Elf, elf_end> elf(opened);
    GElf_Ehdr header;
    if (!elf) fail("{}: a damaged ELF file ({})", name, elf_errmsg(-1));
    if (elf_kind(elf.get()) != ELF_K_ELF || !gelf_getehdr(elf.get(), &header))
        fail("{}: not an ELF file", name);
    return elf;
}

template <class Stored>
std::vector<ElfSymbol> read_symbols(Bytes table, std::string_view names, Bytes large_indexes,
                                    std::endian order) {
    std::vector<ElfSymbol> symbols;
    symbols.reserve(table.size() / sizeof(Stored));
    for (size_t index = 0; index < table.size() / sizeof(Stored); ++index) {
        Stored stored;
        std::memcpy(&stored, &table[index * sizeof stored], sizeof stored);
        const uint32_t name = in_order(stored.st_name, order);
        uint32_t section = in_order(stored.st_shndx, order);
        if (section == SHN_XINDEX)
            section = index < large_indexes.size() / sizeof section
                          ? load<uint32_t>(&large_indexes[index * sizeof section], order)
                          : 0;
        symbols.push_back({.name = name < names.size() ? &names[name] : "",
                           .value = in_order(stored.st_value, order),
                           .size = in_order(stored.st_size, order),
                           .section = section,
                           .type = uint8_t(GELF_ST_TYPE(stored.st_info)),
                           .binding = uint8_t(GELF_ST_BIND(stored.st_info)),
                           .other = stored.st_other});
    }
    return symbols;
}

} // namespace

ElfView::ElfView(Elf* elf) : elf_(elf) {
    gelf_getehdr(elf, &header_);
    size_t size = 0;
    if (const char* image = elf_rawfile(elf, &size)) image_ = bytes_of(image, size);

    size_t count = 0, names = 0;
    if (elf_getshdrnum(elf, &count) != 0 || elf_getshdrstrndx(elf, &names) != 0) count = 0;
    sections_.reserve(std::min(count, image_.size() / sizeof(Elf32_Shdr)));
    for (size_t index = 0; index < count; ++index) {
        Section section{.name = "", .index = index, .handle = elf_getscn(elf, index)};
        if (!gelf_getshdr(section.handle, &section.header)) break;
        if (const char* name = elf_strptr(elf, names, section.header.sh_name)) section.name = name;
        sections_.push_back(section);
        if (type() == ET_REL && section.header.sh_addr && section.has_bytes())
            placed_[section.header.sh_addr + section.header.sh_size - 1] = index;
    }

    if (elf_getphdrnum(elf, &count) != 0) count = 0;
    GElf_Phdr segment;
    for (int index = 0; size_t(index) < count && gelf_getphdr(elf, index, &segment); ++index)
        segments_.push_back(segment);
}

uint64_t ElfView::extent() const {
    uint64_t extent = gelf_fsize(elf_, ELF_T_EHDR, 1, EV_CURRENT);
    const auto cover = [&](uint64_t offset, uint64_t size) {
        if (size) extent = std::max(extent, offset + std::min(size, UINT64_MAX - offset));
    };
    const uint64_t section_count = std::max<uint64_t>(header_.e_shnum, sections_.size());
    if (header_.e_shoff) cover(header_.e_shoff, section_count * header_.e_shentsize);
    if (header_.e_phnum != PN_XNUM)
        cover(header_.e_phoff, uint64_t{header_.e_phnum} * header_.e_phentsize);
    for (const Section& section : sections_)
        if (section.header.sh_type != SHT_NOBITS && section.header.sh_type != SHT_NULL)
            cover(section.header.sh_offset, section.header.sh_size);
    // A debug file may have the segments of its binary, without their bytes.
    if (sections_.empty())
        for (const GElf_Phdr& segment : segments_)
            if (segment.p_type == PT_LOAD) cover(segment.p_offset, segment.p_filesz);
    return extent;
}

const Section* ElfView::section(std::string_view name) const {
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found == sections_.end() ? nullptr : &*found;
}

const Section* ElfView::section_of_type(uint32_t type) const {
    for (const Section& section : sections_)
        if (section.header.sh_type == type) return &section;
    return nullptr;
}

Bytes ElfView::stored_bytes(const Section& section) const {
    const uint64_t offset = section.header.sh_offset, size = section.header.sh_size;
    const bool fits = offset <= image_.size() && size <= image_.size() - offset;
    return section.has_bytes() && fits ? image_.subspan(offset, size) : Bytes();
}

Bytes ElfView::contents(const Section& section) const {
    if (!section.is_compressed()) return stored_bytes(section);
    const Elf_Data* data = elf_rawdata(section.handle, nullptr);
    return data && data->d_buf ? bytes_of(data->d_buf, data->d_size) : Bytes();
}

Bytes ElfView::contents_of(std::string_view name) const {
    const Section* found = section(name);
    return found ? contents(*found) : Bytes();
}

std::vector<ElfSymbol> ElfView::symbols_in(uint32_t table_type) const {
    const Section* table = section_of_type(table_type);
    return table ? symbols(*table) : std::vector<ElfSymbol>();
}

std::vector<ElfSymbol> ElfView::symbols(const Section& table) const {
    Bytes large_indexes;
    for (const Section& section : sections_)
        if (section.header.sh_type == SHT_SYMTAB_SHNDX && section.header.sh_link == table.index)
            large_indexes = contents(section);
    std::string_view names;
    if (table.header.sh_link < sections_.size())
        names = text_of(contents(sections_[table.header.sh_link]));
    names = names.substr(0, names.rfind('\0') + 1);
    return word_size() == 8
               ? read_symbols<Elf64_Sym>(contents(table), names, large_indexes, order())
               : read_symbols<Elf32_Sym>(contents(table), names, large_indexes, order());
}

// An offset, the symbol and type in one word, and perhaps an addend.
std::vector<Relocation> ElfView::relocations(const Section& table) const {
    const bool is_wide = word_size() == 8, has_addend = table.header.sh_type == SHT_RELA;
    Cursor words(contents(table), order());
    std::vector<Relocation> result(words.remaining() / word_size() / (has_addend ? 3 : 2));
    for (Relocation& relocation : result) {
        relocation.offset = words.word(word_size());
        const uint64_t info = words.word(word_size());
        relocation.type = is_wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
        relocation.symbol = is_wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
        if (has_addend) relocation.addend = is_wide ? words.read<int64_t>() : words.read<int32_t>();
    }
    return result;
}

std::string ElfView::build_id() const {
    const void* id = nullptr;
    const ssize_t size = dwelf_elf_gnu_build_id(elf_, &id);
    return size > 0 ? to_hex(bytes_of(id, size)) : "";
}

std::optional<uint64_t> ElfView::address_of_offset(uint64_t offset) const {
    // .bss has no bytes in the file, but it starts in the last page that is mapped from there.
    for (const auto size : {&GElf_Phdr::p_filesz, &GElf_Phdr::p_memsz})
        for (const GElf_Phdr& segment : segments_)
            if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.*size)
                return offset - segment.p_offset + segment.p_vaddr;
    return std::nullopt;
}

std::optional<uint64_t> ElfView::offset_of_address(uint64_t address) const {
    const Bytes bytes = bytes_at(address);
    if (bytes.empty()) return std::nullopt;
    return bytes.data() - image_.data();
}

Bytes ElfView::bytes_at(uint64_t address) const {
    if (const auto found = placed_.lower_bound(address); found != placed_.end()) {
        const Bytes bytes = stored_bytes(sections_[found->second]);
        const uint64_t inside = address - sections_[found->second].header.sh_addr;
        if (inside < bytes.size()) return bytes.subspan(inside);
    }
    for (const GElf_Phdr& segment : segments_) {
        if (segment.p_type != PT_LOAD || segment.p_offset > image_.size()) continue;
        const uint64_t size =
            std::min<uint64_t>(segment.p_filesz, image_.size() - segment.p_offset);
        if (const uint64_t inside = address - segment.p_vaddr; inside < size)
            return image_.subspan(segment.p_offset + inside, size - inside);
    }
    return {};
}

std::optional<uint64_t> ElfView::word_at(uint64_t address) const {
    const Bytes bytes = bytes_at(address);
    if (bytes.size() < word_size()) return std::nullopt;
    return word_size() == 8 ? load<uint64_t>(bytes.data(), order())
                            : load<uint32_t>(bytes.data(), order());
}

ElfFile::ElfFile(std::string path, std::shared_ptr<FileImage> whole_file, Handle<Elf, elf_end> elf)
    : path_(std::move(path)),
      whole_file_(std::move(whole_file)),
      elf_(std::move(elf)),
      view_(elf_.get()) {
    if (view_.extent() > view_.image().size())
        fail(
            "{}: damaged or cut off, with {} of the {} bytes that its headers describe; copy or "
            "build it again",
            path_, view_.image().size(), view_.extent());
}

ElfFile ElfFile::open(const std::string& path) {
    return open(open_regular_file(path), path);
}

ElfFile ElfFile::open(const FileDescriptor& file, const std::string& path) {
    char magic[SELFMAG] = {};
    const ssize_t size = pread(file.get(), magic, SELFMAG, 0);
    if (size == 0) fail("{}: not an ELF file: it is empty, perhaps cut off", path);
    if (size < 0 || std::memcmp(magic, ELFMAG, size) != 0) fail("{}: not an ELF file", path);
    const auto image = std::make_shared<FileImage>(file, path);
    if (image->bytes().size() < sizeof(Elf64_Ehdr))
        fail("{}: a damaged ELF file, cut off within its header", path);
    return inside(image, 0, image->bytes().size(), path);
}

ElfFile ElfFile::from_memory(std::vector<uint8_t> image, const std::string& name) {
    const size_t size = image.size();
    return inside(std::make_shared<FileImage>(std::move(image)), 0, size, name);
}

ElfFile ElfFile::inside(std::shared_ptr<FileImage> image, size_t start, size_t size,
                        const std::string& name) {
    elf_version(EV_CURRENT);
    char* first = reinterpret_cast<char*>(image->bytes().subspan(start, size).data());
    return {name, std::move(image), checked(elf_memory(first, size), name)};
}

} // namespace perfplug
