// SPDX-License-Identifier: MIT
// For sorted vectors.
#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

namespace perfplug {

// The positions below `count`, sorted. Equal ones keep their order.
std::vector<size_t> stable_order(size_t count, absl::FunctionRef<bool(size_t, size_t)> is_before);

// Like std::ranges::stable_sort(), each use of which takes half a second to compile. This one runs
// more slowly, so it is for the rows of a report, and not for a binary's tables.
template <class T, class Order, class KeyOf>
void sort_rows(std::vector<T>& rows, Order order, KeyOf key_of) {
    const auto is_before = [&](size_t a, size_t b) {
        return order(std::invoke(key_of, rows[a]), std::invoke(key_of, rows[b]));
    };
    const std::vector<size_t> positions = stable_order(rows.size(), is_before);
    std::vector<T> unsorted(std::move_iterator(rows.begin()), std::move_iterator(rows.end()));
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = std::move(unsorted[positions[i]]);
}

// std::ranges has these two, but clang 14 can't compile the subrange that they give.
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
