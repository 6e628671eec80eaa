// SPDX-License-Identifier: MIT
#include "common/perf-data/jit-names.h"

#include "common/perf-data/features.h"

namespace perfplug {
namespace {

constexpr const char* jit_names_version = "perfplug jit names 1";

} // namespace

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
