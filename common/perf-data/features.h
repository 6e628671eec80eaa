// SPDX-License-Identifier: MIT
// Header sections. The decoders throw OutOfBounds, and their results point into the section.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "common/perf-data/byte-builder.h"
#include "common/perf-data/header.h"

namespace perfplug {

// perf's strings: a 32-bit size, then the text padded with NULs.
inline std::string_view read_string(Cursor& cursor) {
    return cursor.padded_text(cursor.u32());
}

void put_string(ByteBuilder& section, std::string_view text);

// A 32-bit count and that many strings, as in FEATURE_CMDLINE.
std::vector<std::string_view> read_strings(Cursor& cursor);
std::vector<uint8_t> encode_strings(std::span<const std::string> strings, std::endian order);

struct EventDescription {
    Bytes attr; // for decode_attr()
    std::string_view name;
    std::vector<uint64_t> ids;
};
std::vector<EventDescription> decode_event_descriptions(Bytes section, std::endian order);

// Samples have branch counters if any event of their group asks for them. This gives that bit to
// the decoded attr of each such event, going by FEATURE_GROUP_DESC.
void share_branch_counters(Bytes groups, Header& header);

// Records have room for so many bytes of a build id, and pad a shorter one with zeros.
constexpr size_t max_build_id_size = 20;
std::array<uint8_t, max_build_id_size> build_id_bytes(std::string_view hex);
inline uint8_t build_id_size(std::string_view hex) {
    return std::min(hex.size() / 2, max_build_id_size);
}

// A BUILD_ID record; the section of that name is a row of them.
struct BuildId {
    std::string_view path;
    std::string hex;
    bool is_guest = false;
};
BuildId read_build_id(Cursor& cursor);
// `mode` is PERF_RECORD_MISC_USER or _KERNEL.
std::vector<uint8_t> encode_build_id(const BuildId& id, uint16_t mode, std::endian order);

// ELF's EM_* for the text of FEATURE_ARCH, or 0.
uint16_t machine_named(std::string_view arch);

// Words in our byte order.
std::vector<uint64_t> decode_words(Bytes bytes, std::endian order);

constexpr size_t max_event_count = 1 << 16;

// FEATURE_JIT_NAMES: a list of strings like FEATURE_CMDLINE's. The first is the version, and then
// come pairs of a perf map's path and its text. docs/repaired-files.md is the specification.
using JitMapTexts = decltype(Header::jit_maps);

std::vector<uint8_t> encode_jit_names(const JitMapTexts& maps, std::endian order);
// Nothing from a later version. Throws OutOfBounds.
JitMapTexts decode_jit_names(Cursor& section);

} // namespace perfplug
