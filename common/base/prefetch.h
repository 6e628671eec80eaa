// SPDX-License-Identifier: MIT
// Asking for memory before it is needed.
#pragma once

#include <cstddef>

namespace perfplug {

constexpr size_t cache_line = 64;

inline void prefetch_line(const void* address) {
    __builtin_prefetch(address);
    asm volatile(""); // or gcc drops each call of a function that only prefetches
}

inline void prefetch_lines(const void* start, size_t size) {
    const auto* bytes = static_cast<const char*>(start);
    for (size_t at = 0; at < size; at += cache_line) prefetch_line(bytes + at);
    if (size) prefetch_line(bytes + size - 1);
}

template <class Map>
[[gnu::flatten]] void prefetch_entry(const Map& map, typename Map::key_type key) {
    map.prefetch(key);
    asm volatile("");
}

} // namespace perfplug
