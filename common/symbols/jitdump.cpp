// SPDX-License-Identifier: MIT
#include "common/symbols/jitdump.h"

#include "common/base/text.h"

namespace perfplug::jitdump {
namespace {

constexpr size_t ids_size = 8;    // the process's and the thread's
constexpr size_t name_start = 56; // in a load

} // namespace

bool is_named_as_dump(std::string_view path) {
    return path.ends_with(".dump") && base_name(path).starts_with("jit-");
}

Header decode_header(Bytes bytes) {
    constexpr uint32_t magic = 0x4a695444;
    constexpr uint64_t arch_timestamp = 1;
    Cursor cursor(bytes, std::endian::native);
    const bool has_magic = cursor.u32() == magic;
    cursor.skip(sizeof(uint32_t)); // the version
    const uint32_t size = cursor.u32();
    cursor.skip(3 * sizeof(uint32_t) + sizeof(uint64_t)); // the machine, padding, pid and time
    if (!has_magic || size < Header::least_size) fail("it has no jitdump's header");
    return {size, (cursor.u64() & arch_timestamp) != 0};
}

uint32_t size_of_record(Bytes start) {
    return Cursor(start, std::endian::native, sizeof(uint32_t)).u32();
}

Record decode_record(Bytes start) {
    Cursor cursor(start.first(std::min<size_t>(start.size(), size_of_record(start))),
                  std::endian::native);
    Record record{.kind = Record::Kind(cursor.u32()), .size = cursor.u32(), .time = cursor.u64()};
    if (record.kind == Record::Kind::lines) {
        record.start = cursor.u64();
        record.first_line_offset = cursor.u64() ? cursor.u64() - record.start : UINT64_MAX;
    } else if (record.kind == Record::Kind::load || record.kind == Record::Kind::move) {
        // Like perf, ignore the `vma`. A move has the old address next.
        cursor.skip(ids_size + sizeof(uint64_t) * (record.kind == Record::Kind::move ? 2 : 1));
        record.start = cursor.u64();
        record.code_size = cursor.u64();
        record.index = cursor.u64();
    }
    return record;
}

// Some JITs pad the record after the code.
Load decode_load(Bytes record) {
    const uint64_t size = decode_record(record).code_size;
    Cursor cursor(record, std::endian::native, name_start);
    const std::string_view name = cursor.terminated_text();
    return {name, size <= cursor.remaining() ? cursor.take(size) : Bytes()};
}

std::vector<Line> decode_lines(Bytes record) {
    constexpr std::string_view same_file = "\xff";
    Cursor cursor(record, std::endian::native, Record::least_size);
    const uint64_t start = cursor.u64();
    std::vector<Line> lines;
    for (uint64_t count = cursor.u64(); count > 0; --count) {
        Line line{.offset = cursor.u64() - start, .number = cursor.u32()};
        cursor.skip(sizeof(uint32_t)); // the column
        line.file = cursor.terminated_text();
        if (line.file == same_file) line.file = lines.empty() ? "" : lines.back().file;
        lines.push_back(line);
    }
    return lines;
}

} // namespace perfplug::jitdump
