// SPDX-License-Identifier: MIT
// Numbers and pointers as DWARF writes them.
#pragma once

#include <dwarf.h>

#include "common/base/bytes.h"

namespace perfplug {

constexpr uint8_t format_bits = 0x0f, relative_to_bits = 0x70; // of a DW_EH_PE_* encoding

uint64_t read_uleb128(Cursor& cursor);
int64_t read_sleb128(Cursor& cursor);
// A pointer in one of the DW_EH_PE_* encodings. `base` is the address of the cursor's first byte.
uint64_t read_encoded_pointer(Cursor& cursor, uint8_t encoding, uint64_t base, unsigned word_size);

} // namespace perfplug
