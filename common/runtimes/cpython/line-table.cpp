// SPDX-License-Identifier: MIT
// CPython describes these formats in Objects/lnotab_notes.txt and InternalDocs/code_objects.md.
#include "common/runtimes/cpython/line-table.h"

namespace perfplug::python {
namespace {

// Six bits a byte, the lowest first, and a seventh if more follow. The lowest of all is the sign.
int64_t take_signed_varint(Cursor& table) {
    constexpr unsigned bits = 6, more = 1 << bits, most_bits = 36;
    uint64_t value = 0;
    for (unsigned shift = 0, byte = more; (byte & more) && shift < most_bits; shift += bits) {
        byte = table.u8();
        value |= uint64_t{byte & (more - 1)} << shift;
    }
    return value & 1 ? -int64_t(value >> 1) : int64_t(value >> 1);
}

} // namespace

LineTable::LineTable(unsigned minor, Bytes table, int32_t first_line) {
    const Cursor cursor(table, std::endian::little);
    if (minor <= 9)
        read_line_numbers(cursor, first_line);
    else if (minor == 10)
        read_line_ranges(cursor, first_line);
    else
        read_locations(cursor, first_line);
    rows_.shrink_to_fit();
}

void LineTable::add(uint64_t start, int64_t line) {
    const Row row{uint32_t(std::min<uint64_t>(start, UINT32_MAX)),
                  line > 0 && line <= INT32_MAX ? uint32_t(line) : 0};
    if (!rows_.empty() && rows_.back().start == row.start) rows_.pop_back();
    if (rows_.empty() || rows_.back().line != row.line) rows_.push_back(row);
}

// Pairs of how many bytes to go on, and how many lines.
void LineTable::read_line_numbers(Cursor table, int64_t line) {
    add(0, line);
    for (uint64_t byte = 0; !table.at_end();) {
        byte += table.u8();
        add(byte / 2, line += table.read<int8_t>());
    }
}

// Pairs of how many bytes a range has, and how many lines it is from the one before.
void LineTable::read_line_ranges(Cursor table, int64_t line) {
    constexpr int no_line = -128;
    uint64_t byte = 0;
    while (!table.at_end()) {
        const uint8_t size = table.u8();
        const auto step = table.read<int8_t>();
        add(byte / 2, step == no_line ? 0 : line += step);
        byte += size;
    }
    add(byte / 2, 0);
}

// An entry's first byte alone has the top bit. Its next four give the form, and the lowest three
// the number of units less one. Whatever else follows is columns.
void LineTable::read_locations(Cursor table, int64_t line) {
    enum : uint8_t { same_line = 10, no_columns = 13, long_form = 14, no_location = 15 };
    constexpr uint8_t starts_entry = 0x80;
    uint64_t unit = 0;
    while (!table.at_end()) {
        const uint8_t first = table.u8(), form = first >> 3 & 15;
        if (!(first & starts_entry)) continue;
        if (form == no_columns || form == long_form)
            line += take_signed_varint(table);
        else if (form > same_line && form < no_columns)
            line += form - same_line;
        add(unit, form == no_location ? 0 : line);
        unit += (first & 7) + 1;
    }
    add(unit, 0);
}

uint32_t LineTable::line_at(uint64_t unit) const {
    const auto next = std::ranges::upper_bound(rows_, unit, {}, &Row::start);
    return next == rows_.begin() ? 0 : next[-1].line;
}

} // namespace perfplug::python
