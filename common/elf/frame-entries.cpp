// SPDX-License-Identifier: MIT
#include "common/elf/frame-entries.h"

#include <map>

namespace perfplug {
namespace {

FrameEntry read_entry(Cursor fde, uint64_t base, Encodings encodings, unsigned word_size) {
    FrameEntry entry;
    entry.start = read_encoded_pointer(fde, encodings.address, base, word_size);
    entry.end =
        entry.start + read_encoded_pointer(fde, encodings.address & format_bits, 0, word_size);
    if (encodings.lsda != DW_EH_PE_omit && read_uleb128(fde) != 0)
        entry.lsda = read_encoded_pointer(fde, encodings.lsda, base, word_size);
    return entry;
}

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
    case DW_EH_PE_absptr: value = word_size == 8 ? cursor.u64() : cursor.u32(); break;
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

// Each letter after a CIE's leading 'z' has its own operand in the augmentation data.
Encodings encodings_of(const Dwarf_CIE& cie, const ElfView& elf) {
    Encodings encodings;
    if (cie.augmentation[0] != 'z') return encodings;
    Cursor data(bytes_of(cie.augmentation_data, cie.augmentation_data_size), elf.order());
    for (const char letter : std::string_view(cie.augmentation + 1)) {
        if (letter == 'R') encodings.address = data.u8();
        if (letter == 'L') encodings.lsda = data.u8();
        if (letter == 'P') read_encoded_pointer(data, data.u8(), 0, elf.word_size());
    }
    return encodings;
}

std::vector<FrameEntry> read_frame_entries(const ElfView& elf, const Section& section) {
    Elf_Data* data = elf_rawdata(section.handle, nullptr);
    if (!data || !data->d_buf) return {};
    const auto* first = static_cast<const uint8_t*>(data->d_buf);
    const auto* ident = reinterpret_cast<const uint8_t*>(elf_getident(elf.handle(), nullptr));
    const bool is_eh_frame = section.name == ".eh_frame";

    std::vector<FrameEntry> entries;
    std::map<Dwarf_Off, Encodings> cies;
    Dwarf_CFI_Entry item;
    for (Dwarf_Off at = 0, next = 0;
         dwarf_next_cfi(ident, data, is_eh_frame, at, &next, &item) == 0 && next > at; at = next) {
        try {
            if (dwarf_cfi_cie_p(&item)) {
                cies[at] = encodings_of(item.cie, elf);
            } else if (const auto cie = cies.find(item.fde.CIE_pointer); cie != cies.end()) {
                const Cursor fde(Bytes(item.fde.start, item.fde.end), elf.order());
                const uint64_t base = section.header.sh_addr + (item.fde.start - first);
                const FrameEntry entry = read_entry(fde, base, cie->second, elf.word_size());
                if (entry.start < entry.end) entries.push_back(entry);
            }
        } catch (const Error&) {
            continue; // callers count its code as having no CFI
        }
    }
    return entries;
}

} // namespace perfplug
