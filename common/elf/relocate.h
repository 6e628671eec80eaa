// SPDX-License-Identifier: MIT
// Links an object file in place, so that the rest can treat it like any linked file.
#pragma once

#include <span>
#include <vector>

#include "common/elf/elf-file.h"

namespace perfplug {

// Stores ((symbol + addend [- place]) >> shift) in the `mask` bits of `size` bytes. If it is
// shifted, its lowest bit goes to the mask's lowest.
struct RelocationKind {
    uint32_t type = 0;
    uint8_t size = 0;
    bool is_relative = false;
    uint8_t shift = 0;
    uint64_t mask = ~uint64_t{0};
    bool is_little_endian = false; // whatever the file's byte order
};

using RelocationKinds = std::span<const RelocationKind>;

// Relocating in place is safe, and the work is bounded, only if no bytes serve two purposes.
// Throws an Error if some do.
void verify_layout(const ElfView& elf);

// The section that a table of relocations patches, or null if there is none to patch.
const Section* relocated_section(const ElfView& elf, const Section& table);

// Gives an address to each section but the debug information, with a gap after each. ElfViews of
// the file are stale afterwards.
void place_sections(const ElfView& elf);

// The symbols of a file whose sections are placed. Each undefined one gets an address of its own,
// outside all sections.
std::vector<ElfSymbol> placed_symbols(const ElfView& elf);

// Applies one section of relocations, skipping unknown kinds. Returns the pointers that it stored.
std::vector<uint64_t> relocate(const ElfView& elf, const Section& table,
                               std::span<const ElfSymbol> symbols, RelocationKinds kinds);

} // namespace perfplug
