// SPDX-License-Identifier: MIT
// For sorted vectors. std::ranges has both, but clang 14 can't compile the subrange that they give.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

namespace perfplug {

template <class T, class Key, class KeyOf>
std::span<const T> all_with_key(const std::vector<T>& sorted, const Key& key, KeyOf key_of) {
    return {std::ranges::lower_bound(sorted, key, {}, key_of),
            std::ranges::upper_bound(sorted, key, {}, key_of)};
}

// Keeps the first of each run with one key.
template <class T, class KeyOf = std::identity>
void drop_repeats(std::vector<T>& sorted, KeyOf key_of = {}) {
    const auto is_repeat = [&](const T& a, const T& b) {
        return std::invoke(key_of, a) == std::invoke(key_of, b);
    };
    sorted.erase(std::unique(sorted.begin(), sorted.end(), is_repeat), sorted.end());
}

} // namespace perfplug
