// SPDX-License-Identifier: MIT
#include "common/check/go-functions.h"

namespace perfplug::check {
namespace {

constexpr uint32_t magic_1_18 = 0xfffffff0, magic_1_20 = 0xfffffff1;
constexpr size_t word = sizeof(uint64_t), longest_name = 4096;

// magic:32, 0:16, size of an instruction:8, size of a pointer:8
bool is_header(Bytes bytes, std::endian order) {
    const auto magic = load<uint32_t>(bytes.data(), order);
    return (magic == magic_1_18 || magic == magic_1_20) && bytes[4] == 0 && bytes[5] == 0 &&
           bytes[7] == word;
}

// Linked with C as a PIE, the table has no section of its own.
uint64_t find_table(const Image& image) {
    for (const std::string_view suffix : {".gopclntab", ".data.rel.ro"})
        for (const Region& region : image.regions()) {
            if (!region.section->name.ends_with(suffix)) continue;
            for (size_t offset = 0; offset + word <= region.bytes.size(); offset += word)
                if (is_header(region.bytes.subspan(offset), image.elf().order()))
                    return region.start + offset;
        }
    return 0;
}

// After the header, a word each: the numbers of functions and files, the address of the code, and
// the offsets of five tables. The first has names. The last starts with pairs (offset in the code,
// offset of a record in that table), and a record with (offset in the code, offset of the name).
std::vector<ElfSymbol> read_table(const Image& image, uint64_t table) {
    const auto cursor_at = [&](uint64_t offset) {
        return Cursor(image.bytes_at(table + offset), image.elf().order());
    };
    const uint64_t count = cursor_at(word).u64();
    const uint64_t names = cursor_at(4 * word).u64(), records = cursor_at(8 * word).u64();
    const uint64_t code = image.pointer_at(table + 3 * word).value_or(0);
    if (!image.is_code(code)) return {};

    std::vector<ElfSymbol> functions;
    Cursor pairs = cursor_at(records);
    for (uint64_t start = pairs.u32(); functions.size() < count;) {
        const uint32_t name_at = cursor_at(records + pairs.u32() + sizeof(uint32_t)).u32();
        const std::string_view text =
            text_of(image.bytes_at(table + names + name_at)).substr(0, longest_name);
        const uint64_t end = pairs.u32();
        if (end < start) return {};
        functions.push_back({.name = text.substr(0, text.find('\0')),
                             .value = code + start,
                             .size = end - start,
                             .section = uint32_t(image.region_at(code)->section->index),
                             .type = STT_FUNC});
        start = end;
    }
    return functions;
}

} // namespace

std::vector<ElfSymbol> read_go_functions(const Image& image) {
    try {
        const uint64_t table = find_table(image);
        return table ? read_table(image, table) : std::vector<ElfSymbol>();
    } catch (const OutOfBounds&) {
        return {};
    }
}

} // namespace perfplug::check
