// SPDX-License-Identifier: MIT
#include "common/elf/encoded-values.h"

namespace perfplug {
namespace {

uint64_t read_leb128(Cursor& cursor, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = cursor.u8();
        value |= uint64_t(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64) value |= ~uint64_t{0} << (shift + 7);
        return value;
    }
    throw OutOfBounds();
}

} // namespace

uint64_t read_uleb128(Cursor& cursor) {
    return read_leb128(cursor, false);
}

int64_t read_sleb128(Cursor& cursor) {
    return int64_t(read_leb128(cursor, true));
}

uint64_t read_encoded_pointer(Cursor& cursor, uint8_t encoding, uint64_t base, unsigned word_size) {
    const uint64_t here = base + cursor.position();
    uint64_t value = 0;
    switch (encoding & format_bits) {
    case DW_EH_PE_absptr: value = cursor.word(word_size); break;
    case DW_EH_PE_uleb128: value = read_uleb128(cursor); break;
    case DW_EH_PE_sleb128: value = read_sleb128(cursor); break;
    case DW_EH_PE_udata2: value = cursor.u16(); break;
    case DW_EH_PE_sdata2: value = cursor.read<int16_t>(); break;
    case DW_EH_PE_udata4: value = cursor.u32(); break;
    case DW_EH_PE_sdata4: value = cursor.read<int32_t>(); break;
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: value = cursor.u64(); break;
    default: fail("unknown pointer encoding {:#x}", encoding);
    }
    if (value == 0 || (encoding & relative_to_bits) != DW_EH_PE_pcrel) return value;
    return word_size == 8 ? value + here : uint32_t(value + here);
}

} // namespace perfplug
