// SPDX-License-Identifier: MIT
// A long list of numbers, in few bytes. page/column.js reads it.
#pragma once

#include <string>
#include <string_view>

#include "common/base/hash-map.h"
#include "common/base/id-table.h"

namespace perfplug {

// Where only neighbours are alike, looking for runs is five times as fast, and packs as well.
enum class Repeats : uint8_t { anywhere, in_runs };

// Deflated, in base64.
std::string pack(std::string_view bytes, Repeats repeats = Repeats::anywhere);

class Column {
public:
    // As LEB128.
    void add(uint64_t value) {
        for (; value >= 0x80; value >>= 7) bytes_ += char(value | 0x80);
        bytes_ += char(value);
    }

    // 0, -1, 1, -2 become 0, 1, 2, 3.
    void add_signed(int64_t value) { add(uint64_t(value) << 1 ^ uint64_t(value >> 63)); }

    // For a value that few others share a context with, as a function has few callees: its rank
    // among those seen there, from 1, or else 0 and the value.
    void add_in_context(uint32_t context, uint32_t value) {
        const auto [rank, is_new] = ranks_.try_emplace({context, value});
        if (!is_new) return add(rank->second);
        rank->second = ++rank_counts_[context];
        add(0);
        add(value);
    }

    std::string packed(Repeats repeats = Repeats::anywhere) const { return pack(bytes_, repeats); }

private:
    std::string bytes_;
    HashMap<std::pair<uint32_t, uint32_t>, uint32_t> ranks_;
    IdTable<uint32_t> rank_counts_;
};

} // namespace perfplug
