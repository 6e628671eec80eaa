// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace perfplug {

// A value for each of the ABI's dense ids. It grows on demand, which moves the values.
template <class T>
class IdTable {
public:
    explicit IdTable(T initial = T()) : initial_(std::move(initial)) {}

    T& operator[](uint32_t id) {
        if (id >= values_.size()) [[unlikely]]
            values_.resize(uint64_t{id} + 1, initial_);
        return values_[id];
    }
    const T& peek(uint32_t id) const { return id < values_.size() ? values_[id] : initial_; }

private:
    std::vector<T> values_;
    T initial_;
};

} // namespace perfplug
