// SPDX-License-Identifier: MIT
#include "common/runtimes/v8/tables.h"

#include <optional>

#include "common/machine/instruction.h"

namespace perfplug::js {
namespace {

// Seven bits a byte, the lowest first.
uint64_t read_varint(Cursor& cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        verify(shift < 64, "a number ends");
        const uint8_t byte = cursor.u8();
        value |= uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) return value;
    }
}

uint64_t from_zigzag(uint64_t bits) {
    return (bits >> 1) ^ -(bits & 1);
}

int32_t from_sign_and_size(uint64_t bits) {
    const auto size = int32_t((bits >> 1) & INT32_MAX);
    return bits & 1 ? -size : size;
}

uint32_t read_sized(Cursor& cursor, unsigned size) {
    verify(size <= sizeof(uint32_t), "a safepoint's field has a likely size");
    uint32_t value = 0;
    for (unsigned byte = 0; byte < size; ++byte) value |= uint32_t{cursor.u8()} << 8 * byte;
    return value;
}

} // namespace

// From the lowest bit: whether it is in a C++ file, 30 bits of position, and 16 of inlining.
SourcePosition SourcePosition::unpack(uint64_t bits) {
    return {bits & 1 ? -1 : int32_t(bit_field(bits, 1, 30)) - 1, uint16_t(bits >> 31) - 1};
}

// Each row has two differences from the one before.
std::vector<PositionRow> decode_positions(Bytes table, PositionFormat format) {
    std::vector<PositionRow> rows;
    uint64_t after_entry = 0, source = 0; // a function's entry has the offset -1
    for (Cursor cursor(table, std::endian::little); !cursor.at_end();) {
        after_entry += read_varint(cursor) >> (format == PositionFormat::signed_offsets ? 1 : 2);
        source += from_zigzag(read_varint(cursor));
        verify(after_entry <= INT32_MAX, "a position is in its code");
        rows.push_back({uint32_t(after_entry - (after_entry > 0)), SourcePosition::unpack(source)});
    }
    return rows;
}

// The table has the size of the prologue, and then that of each bytecode's instructions.
std::vector<BaselineRow> decode_baseline_offsets(Bytes table, Bytes bytecode, Bytes sizes) {
    constexpr unsigned widths = 3, prefixes = widths - 1;
    const size_t kinds = sizes.size() / widths;
    std::vector<BaselineRow> rows;
    Cursor lengths(table, std::endian::little), code(bytecode, std::endian::little);
    for (uint64_t offset = read_varint(lengths); !code.at_end(); offset += read_varint(lengths)) {
        verify(offset <= INT32_MAX, "a bytecode is in its code");
        rows.push_back({uint32_t(offset), uint32_t(code.position())});
        uint8_t kind = code.u8();
        const unsigned width = kind < prefixes ? kind + 1 : 0;
        if (width) kind = code.u8();
        verify(kind < kinds && sizes[width * kinds + kind], "a bytecode has a size");
        code.skip(sizes[width * kinds + kind] - 1);
    }
    verify(lengths.at_end(), "baseline code has a row for each bytecode");
    return rows;
}

// The header has the number of rows, and then the sizes of their fields.
std::vector<Safepoint> decode_safepoints(Bytes table, unsigned length_at) {
    constexpr unsigned header_size = 16;
    Cursor header(table, std::endian::little, length_at);
    const uint32_t count = header.u32(), sizes = header.u32();
    std::vector<Safepoint> safepoints;
    if (!bit_field(sizes, 0, 1)) return safepoints;
    const unsigned registers_size = bit_field(sizes, 1, 3), offset_size = bit_field(sizes, 4, 3);
    Cursor rows(table, std::endian::little, header_size);
    for (uint32_t row = 0; row < count; ++row) {
        const uint32_t return_offset = read_sized(rows, offset_size);
        const uint32_t entry = read_sized(rows, bit_field(sizes, 7, 3));
        const uint32_t exit = read_sized(rows, offset_size);
        rows.skip(1 + registers_size);
        if (entry) safepoints.push_back({return_offset, entry - 1, exit - 1});
    }
    return safepoints;
}

// A translation may repeat operations from the same places of the latest one that repeats none.
// The last opcode does that, and so does any higher byte, which holds the count as well.
HashMap<uint32_t, std::vector<TranslatedFrame>> decode_translations(Bytes table,
                                                                    TranslationFormat format) {
    constexpr uint8_t interpreted_frame_opcodes = 2;
    constexpr size_t most_operations = 1 << 22;
    const size_t opcodes = format.operand_counts.size();
    using Operation = std::optional<TranslatedFrame>;

    HashMap<uint32_t, std::vector<TranslatedFrame>> translations;
    std::vector<TranslatedFrame>* frames = nullptr;
    std::vector<Operation> basis;
    size_t index = 0, total = 0;
    bool is_basis = false;
    const auto add = [&](Operation operation) {
        verify(frames && ++total < most_operations, "an operation is in a translation");
        if (operation) frames->push_back(*operation);
        if (is_basis) basis.push_back(operation);
        ++index;
    };
    for (Cursor cursor(table, std::endian::little); !cursor.at_end();) {
        const uint32_t start = cursor.position();
        const uint8_t opcode = cursor.u8();
        if (opcode >= opcodes - 1) {
            uint64_t count = opcode >= opcodes ? opcode - opcodes : read_varint(cursor);
            verify(!is_basis && count <= basis.size() && index <= basis.size() - count,
                   "a translation repeats what there is");
            while (count--) add(basis[index]);
            continue;
        }
        std::array<uint64_t, 10> operands{};
        for (int i = 0; i < format.operand_counts[opcode] - '0'; ++i)
            operands[i] = read_varint(cursor);
        if (opcode == format.first_begin || opcode == format.first_begin + 1) {
            frames = &translations[start];
            index = 0;
            is_basis = operands[0] == 0;
            if (is_basis) basis.clear();
        } else if (opcode < interpreted_frame_opcodes) {
            add(TranslatedFrame{from_sign_and_size(operands[0]), from_sign_and_size(operands[1])});
        } else {
            add(std::nullopt);
        }
    }
    return translations;
}

} // namespace perfplug::js
