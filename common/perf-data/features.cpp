// SPDX-License-Identifier: MIT
#include "common/perf-data/features.h"

#include <elf.h>

#include <array>
#include <utility>

#include "common/base/text.h"

namespace perfplug {
namespace {

constexpr uint16_t build_id_has_size = 1 << 15; // in a record's misc
constexpr size_t max_string_count = 1 << 20;

// By prefix, so the longer comes first.
constexpr std::array<std::pair<std::string_view, uint16_t>, 18> machines = {{
    {"x86_64", EM_X86_64},
    {"i386", EM_386},
    {"i486", EM_386},
    {"i586", EM_386},
    {"i686", EM_386},
    {"aarch64", EM_AARCH64},
    {"arm64", EM_AARCH64},
    {"arm", EM_ARM},
    {"ppc64", EM_PPC64},
    {"ppc", EM_PPC},
    {"riscv", EM_RISCV},
    {"s390", EM_S390},
    {"mips", EM_MIPS},
    {"loongarch", 258}, // EM_LOONGARCH, which musl's elf.h lacks
    {"sparc64", EM_SPARCV9},
    {"sparc", EM_SPARC},
    {"parisc", EM_PARISC},
    {"alpha", EM_ALPHA},
}};

constexpr const char* jit_names_version = "perfplug jit names 1";

} // namespace

std::vector<std::string_view> read_strings(Cursor& cursor) {
    const uint32_t count = cursor.u32();
    if (count > max_string_count) throw OutOfBounds();
    std::vector<std::string_view> strings;
    while (strings.size() < count) strings.push_back(read_string(cursor));
    return strings;
}

void put_string(ByteBuilder& section, std::string_view text) {
    const size_t padding = word_size - text.size() % word_size;
    section.put<uint32_t>(text.size() + padding).text(text).zeros(padding - 1);
}

std::vector<uint8_t> encode_strings(std::span<const std::string> strings, std::endian order) {
    ByteBuilder section(order);
    section.put<uint32_t>(strings.size());
    for (const std::string& text : strings) put_string(section, text);
    return section.take();
}

std::vector<uint64_t> decode_words(Bytes bytes, std::endian order) {
    std::vector<uint64_t> words(bytes.size() / word_size);
    Cursor cursor(bytes, order);
    for (uint64_t& word : words) word = cursor.u64();
    return words;
}

std::vector<EventDescription> decode_event_descriptions(Bytes section, std::endian order) {
    Cursor cursor(section, order);
    const uint32_t count = cursor.u32(), attr_size = cursor.u32();
    if (count > max_event_count) throw OutOfBounds();
    std::vector<EventDescription> events;
    while (events.size() < count) {
        const Bytes attr = cursor.take(attr_size);
        const uint32_t id_count = cursor.u32();
        const std::string_view name = read_string(cursor);
        events.push_back({attr, name, decode_words(cursor.take_array(id_count, word_size), order)});
    }
    return events;
}

void share_branch_counters(Bytes groups, Header& header) {
    Cursor cursor(groups, header.order);
    size_t end = 0;
    for (uint32_t count = cursor.u32(); count > 0; --count) {
        read_string(cursor); // the group's name
        const size_t leader = cursor.u32(), size = cursor.u32();
        if (leader < end || leader > header.events.size() || size > header.events.size() - leader)
            return;
        end = leader + size;
        uint64_t asked = 0;
        for (size_t i = leader; i < end; ++i) asked |= header.events[i].attr.branch_sample_type;
        for (size_t i = leader; i < end; ++i)
            header.events[i].attr.branch_sample_type |= asked & branch_has_counters;
    }
}

// After the header: pid, 20 bytes of id, its size, 3 bytes of padding, and the path.
BuildId read_build_id(Cursor& cursor) {
    const uint8_t* header = cursor.take(record_header_size).data();
    const uint16_t misc = record_misc(header, cursor.order());
    Cursor body(cursor.take(record_size(header, cursor.order()) - record_header_size),
                cursor.order());
    body.skip(sizeof(int32_t));
    Bytes id = body.take(max_build_id_size);
    const size_t size = body.take(sizeof(uint32_t)).front();
    if (misc & build_id_has_size) id = id.first(std::min(size, id.size()));
    const unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    return {body.padded_text(body.remaining()), to_hex(id),
            mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER};
}

std::array<uint8_t, max_build_id_size> build_id_bytes(std::string_view hex) {
    std::array<uint8_t, max_build_id_size> bytes{};
    for (size_t i = 0; i < build_id_size(hex); ++i)
        bytes[i] = parse_number<uint8_t>(hex.substr(2 * i, 2), 16).value_or(0);
    return bytes;
}

std::vector<uint8_t> encode_build_id(const BuildId& id, uint16_t mode, std::endian order) {
    constexpr int32_t host_machine = -1;
    ByteBuilder record(order);
    record.begin_record(RECORD_BUILD_ID, mode | build_id_has_size).put(host_machine);
    record.append(build_id_bytes(id.hex)).put(build_id_size(id.hex)).zeros(3);
    record.text(id.path).pad().end_record();
    return record.take();
}

uint16_t machine_named(std::string_view arch) {
    for (const auto& [prefix, machine] : machines)
        if (arch.starts_with(prefix)) return machine;
    return EM_NONE;
}

std::vector<uint8_t> encode_jit_names(const JitMapTexts& maps, std::endian order) {
    std::vector<std::string> strings = {jit_names_version};
    for (const auto& [path, text] : maps) strings.insert(strings.end(), {path, text});
    return encode_strings(strings, order);
}

JitMapTexts decode_jit_names(Cursor& section) {
    const std::vector<std::string_view> strings = read_strings(section);
    if (strings.empty() || strings[0] != jit_names_version) return {};
    if (strings.size() % 2 == 0) throw OutOfBounds();
    JitMapTexts maps;
    for (size_t i = 1; i < strings.size(); i += 2) maps.emplace(strings[i], strings[i + 1]);
    return maps;
}

} // namespace perfplug
