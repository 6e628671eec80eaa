// SPDX-License-Identifier: MIT
// The extents of CFI's frame description entries, which libdw doesn't tell. They are the only
// record of a stripped file's functions.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <vector>

#include "common/elf/elf-file.h"

namespace perfplug {

struct FrameEntry {
    uint64_t start = 0, end = 0;
    uint64_t lsda = 0; // the address of its table of landing pads, or 0
};

// The entries of .eh_frame or an uncompressed .debug_frame, in the file's order.
std::vector<FrameEntry> read_frame_entries(const ElfView& elf, const Section& section);

constexpr uint8_t format_bits = 0x0f, relative_to_bits = 0x70; // of a DW_EH_PE_* encoding

// How the entries of a CIE write their pointers.
struct Encodings {
    uint8_t address = DW_EH_PE_absptr;
    uint8_t lsda = DW_EH_PE_omit;
};

Encodings encodings_of(const Dwarf_CIE& cie, const ElfView& elf);

uint64_t read_uleb128(Cursor& cursor);
int64_t read_sleb128(Cursor& cursor);

// A pointer in one of the DW_EH_PE_* encodings. `base` is the address of the cursor's first byte.
uint64_t read_encoded_pointer(Cursor& cursor, uint8_t encoding, uint64_t base, unsigned word_size);

} // namespace perfplug
