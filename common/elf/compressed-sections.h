// SPDX-License-Identifier: MIT
// ELF's compressed sections. libelf knows only zlib before 0.189, and no symbol table is ever
// unpacked for us.
#pragma once

#include "common/elf/elf-file.h"

namespace perfplug {

enum class SectionKinds {
    symbol_tables, // with their strings
    zstd,
    all,
};

// How large the image of unpack_sections() will be; 0 if no such section is compressed.
uint64_t unpacked_size(const ElfView& elf, SectionKinds kinds);

// The plain bytes of one, from the file as it is stored. Throws an Error if it is damaged.
std::vector<uint8_t> unpack_section(const ElfView& elf, const Section& section);
// A copy of the file in which those sections are plain. Throws an Error if one is damaged.
ElfFile unpack_sections(const ElfFile& file, SectionKinds kinds);

} // namespace perfplug
