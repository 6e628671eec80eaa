// SPDX-License-Identifier: MIT
#include "common/elf/compressed-sections.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "common/base/large-tables.h"
#include "config.h"
#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif

namespace perfplug {
namespace {

constexpr uint32_t zstd_compression = 2; // ELFCOMPRESS_ZSTD, which glibc has from 2.37
constexpr uint64_t section_alignment = 8;
constexpr uint64_t largest_unpacked_image = uint64_t{16} << 30;

struct PackedSection {
    const Section* section;
    uint32_t method;
    uint64_t size;
    Bytes data;
};

// The data follows its method, in ELF64 a reserved word, its plain size and its alignment.
std::optional<PackedSection> read_packed(const ElfView& elf, const Section& section) try {
    if (!(section.header.sh_flags & SHF_COMPRESSED)) return std::nullopt;
    Cursor cursor(elf.stored_bytes(section), elf.order());
    const uint32_t method = cursor.u32();
    cursor.skip(elf.word_size() - sizeof method);
    const uint64_t size = cursor.word(elf.word_size());
    cursor.skip(elf.word_size());
    return PackedSection{&section, method, size, cursor.rest()};
} catch (const OutOfBounds&) {
    return std::nullopt;
}

std::vector<PackedSection> packed_sections(const ElfView& elf, SectionKinds kinds) {
    std::vector<PackedSection> found;
    for (const Section& section : elf.sections()) {
        const uint32_t type = section.header.sh_type;
        if (kinds == SectionKinds::symbol_tables && type != SHT_SYMTAB && type != SHT_STRTAB &&
            type != SHT_SYMTAB_SHNDX)
            continue;
        const auto packed = read_packed(elf, section);
        if (packed && (kinds != SectionKinds::zstd || packed->method == zstd_compression))
            found.push_back(*packed);
    }
    return found;
}

uint64_t aligned(uint64_t size) {
    return (size + section_alignment - 1) & -section_alignment;
}

// A damaged size must not make us clear gigabytes. Deflate reaches 1032 to 1, and zstd 32768.
bool is_plausible(const PackedSection& packed) {
    const uint64_t best_ratio = packed.method == zstd_compression ? 32768 : 1032;
    return packed.size / best_ratio <= packed.data.size();
}

bool unpack(const PackedSection& packed, uint8_t* out) {
    if (packed.method == zstd_compression)
        return ZSTD_decompress(out, packed.size, packed.data.data(), packed.data.size()) ==
               packed.size;
    if (packed.method != ELFCOMPRESS_ZLIB) return false;
#ifdef HAVE_LIBDEFLATE
    const Handle<libdeflate_decompressor, libdeflate_free_decompressor> inflater(
        libdeflate_alloc_decompressor());
    if (!inflater) throw std::bad_alloc();
    return libdeflate_zlib_decompress(inflater.get(), packed.data.data(), packed.data.size(), out,
                                      packed.size, nullptr) == LIBDEFLATE_SUCCESS;
#else
    uLongf size = packed.size;
    return uncompress(out, &size, packed.data.data(), packed.data.size()) == Z_OK &&
           size == packed.size;
#endif
}

template <class Header>
void point_header_at(std::span<uint8_t> image, const ElfView& elf, const PackedSection& packed,
                     uint64_t offset) {
    using Word = decltype(Header::sh_offset);
    const uint64_t at = elf.section_table_offset() + packed.section->index * sizeof(Header);
    if (at > image.size() - sizeof(Header)) throw OutOfBounds();
    const auto set = [&](size_t member, uint64_t value) {
        store(&image[at + member], Word(value), elf.order());
    };
    set(offsetof(Header, sh_flags), packed.section->header.sh_flags & ~SHF_COMPRESSED);
    set(offsetof(Header, sh_offset), offset);
    set(offsetof(Header, sh_size), packed.size);
}

} // namespace

uint64_t unpacked_size(const ElfView& elf, SectionKinds kinds) {
    const std::vector<PackedSection> sections = packed_sections(elf, kinds);
    uint64_t size = sections.empty() ? 0 : aligned(elf.image().size());
    for (const PackedSection& packed : sections)
        if (is_plausible(packed)) size += aligned(packed.size);
    return size;
}

// In a .zdebug section, the data follows "ZLIB" and its plain size.
std::vector<uint8_t> unpack_section(const ElfView& elf, const Section& section) {
    constexpr uint64_t most_mebibytes = 256;
    std::optional<PackedSection> packed = read_packed(elf, section);
    if (!packed) {
        Cursor cursor(elf.stored_bytes(section), std::endian::big, sizeof(uint32_t));
        packed = {&section, ELFCOMPRESS_ZLIB, cursor.u64(), cursor.rest()};
    }
    if (packed->size >> 20 >= most_mebibytes)
        fail("its section {} unpacks to more than {} MiB", section.name, most_mebibytes);
    std::vector<uint8_t> plain(is_plausible(*packed) ? packed->size : 0);
    if (!is_plausible(*packed) || !unpack(*packed, plain.data()))
        fail("its section {} holds damaged compressed data", section.name);
    return plain;
}

// The plain sections go after the end of the file, so nothing else moves.
ElfFile unpack_sections(const ElfFile& file, SectionKinds kinds) {
    const uint64_t size =
        std::max<uint64_t>(unpacked_size(file.view(), kinds), file->image().size());
    if (size > (file->word_size() == 8 ? largest_unpacked_image : UINT32_MAX) ||
        size > SIZE_MAX / 2)
        fail("{}: unpacks to more than the limit for a binary", file.path());
    std::vector<uint8_t> image;
    image.reserve(size);
    advise_huge_pages(image.data(), size);
    image.assign(file->image().begin(), file->image().end());
    for (const PackedSection& packed : packed_sections(file.view(), kinds)) {
        const uint64_t offset = aligned(image.size());
        if (is_plausible(packed)) image.resize(offset + packed.size);
        if (!is_plausible(packed) || !unpack(packed, image.data() + offset))
            fail("{}: its section {} holds damaged compressed data", file.path(),
                 packed.section->name);
        if (file->word_size() == 8)
            point_header_at<Elf64_Shdr>(image, file.view(), packed, offset);
        else
            point_header_at<Elf32_Shdr>(image, file.view(), packed, offset);
    }
    return ElfFile::from_memory(std::move(image), file.path());
}

} // namespace perfplug
