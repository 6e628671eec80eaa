// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <vector>

#include "common/base/hash-map.h"
#include "common/base/text.h"

namespace perfplug {

// profile.proto's table of strings. Readers insist on valid UTF-8, and print it as it is.
class StringTable {
public:
    StringTable() { index(""); }

    // Null is the empty string.
    uint64_t index(const char* text) { return index(std::string_view(text ? text : "")); }
    uint64_t index(std::string_view text) {
        const auto [entry, is_new] = indices_.try_emplace(std::string(text), table_.size());
        if (is_new) table_.push_back(printable(text));
        return entry->second;
    }

    const std::vector<std::string>& table() const { return table_; }

private:
    HashMap<std::string, uint64_t> indices_;
    std::vector<std::string> table_;
};

} // namespace perfplug
