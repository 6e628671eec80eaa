// SPDX-License-Identifier: MIT
#pragma once

#include <gelf.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"
#include "common/base/handle.h"
#include "common/elf/file-image.h"

namespace perfplug {

struct Section {
    std::string_view name;
    size_t index = 0;
    GElf_Shdr header{};
    Elf_Scn* handle = nullptr;

    bool is_code() const { return header.sh_flags & SHF_EXECINSTR; }
    bool is_compressed() const {
        return (header.sh_flags & SHF_COMPRESSED) || name.starts_with(".zdebug");
    }
    bool has_bytes() const {
        return header.sh_type != SHT_NULL && header.sh_type != SHT_NOBITS && header.sh_size != 0;
    }
    bool contains(uint64_t address) const { return address - header.sh_addr < header.sh_size; }
};

struct ElfSymbol {
    std::string_view name; // ends in a NUL
    uint64_t value = 0, size = 0;
    uint32_t section = 0; // an index, or SHN_*
    uint8_t type = 0, binding = 0, other = 0;
};

struct Relocation {
    uint64_t offset = 0;
    int64_t addend = 0; // 0 in a section of type SHT_REL
    uint32_t type = 0, symbol = 0;
};

// Reads an ELF file that someone else keeps open. Damaged parts read as empty. libelf is for one
// thread, so only build_id() and the contents of a compressed section go through it.
class ElfView {
public:
    explicit ElfView(Elf* elf);

    Elf* handle() const { return elf_; }
    uint16_t machine() const { return header_.e_machine; }
    uint16_t type() const { return header_.e_type; }
    uint32_t flags() const { return header_.e_flags; }
    uint64_t entry() const { return header_.e_entry; }
    std::endian order() const { return byte_order(header_.e_ident[EI_DATA] == ELFDATA2MSB); }
    unsigned word_size() const { return header_.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4; }

    Bytes image() const { return image_; }
    uint64_t section_table_offset() const { return header_.e_shoff; }
    // How long the file has to be to hold all that its headers describe.
    uint64_t extent() const;

    // By index, so the first is the null section.
    const std::vector<Section>& sections() const { return sections_; }
    const std::vector<GElf_Phdr>& segments() const { return segments_; }
    const Section* section(std::string_view name) const;
    const Section* section_of_type(uint32_t type) const;

    // As the file has them, in its byte order.
    Bytes stored_bytes(const Section& section) const;
    // The same, unless libelf has unpacked them.
    Bytes contents(const Section& section) const;
    Bytes contents_of(std::string_view name) const; // empty without such a section
    // By index, from a section of type SHT_SYMTAB or SHT_DYNSYM.
    std::vector<ElfSymbol> symbols(const Section& table) const;
    std::vector<ElfSymbol> symbols_in(uint32_t table_type) const; // none without such a table
    // From a section of type SHT_RELA or SHT_REL.
    std::vector<Relocation> relocations(const Section& table) const;
    // In hex, or empty.
    std::string build_id() const;

    // The rest go by the loadable segments of a linked file.
    std::optional<uint64_t> address_of_offset(uint64_t offset) const;
    std::optional<uint64_t> offset_of_address(uint64_t address) const;
    // From `address` to the end of its segment, or of its section in an object that was placed.
    Bytes bytes_at(uint64_t address) const;
    std::optional<uint64_t> word_at(uint64_t address) const;

private:
    Elf* elf_;
    GElf_Ehdr header_{};
    Bytes image_;
    std::vector<Section> sections_;
    std::vector<GElf_Phdr> segments_;
    std::map<uint64_t, size_t> placed_; // indexes of sections, by their last address
};

// An ELF file of our own. It holds no file descriptor, so thousands can be open.
class ElfFile {
public:
    // All of these throw an Error that names the file, also if it is cut short.
    static ElfFile open(const std::string& path);
    static ElfFile open(const FileDescriptor& file, const std::string& path);
    static ElfFile from_memory(std::vector<uint8_t> image, const std::string& name);
    static ElfFile inside(std::shared_ptr<FileImage> image, size_t start, size_t size,
                          const std::string& name);

    const std::string& path() const { return path_; }
    const ElfView& view() const { return view_; }
    const ElfView* operator->() const { return &view_; }

    const std::shared_ptr<FileImage>& whole_file() const { return whole_file_; }
    // Where it starts in that; 0 unless it is in an archive.
    uint64_t start() const { return view_.image().data() - whole_file_->bytes().data(); }

private:
    ElfFile(std::string path, std::shared_ptr<FileImage> whole_file, Handle<Elf, elf_end> elf);

    std::string path_;
    std::shared_ptr<FileImage> whole_file_;
    Handle<Elf, elf_end> elf_;
    ElfView view_;
};

} // namespace perfplug
