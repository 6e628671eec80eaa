// SPDX-License-Identifier: MIT
// Memory for the tables that grow with the distinct stacks. A page fault for every 4 KiB of them
// would cost more than filling them, so large blocks ask for huge pages.
#pragma once

#include <cstring>
#include <memory_resource>
#include <span>
#include <string_view>

namespace perfplug {

std::pmr::memory_resource* huge_pages();

// Frees nothing until it goes, and never moves or destroys what it holds.
class Arena {
public:
    template <class T>
    T& make(const T& value) {
        static_assert(std::is_trivially_destructible_v<T>);
        return *new (memory_.allocate(sizeof(T), alignof(T))) T(value);
    }

    template <class T>
    const T* copy(std::span<const T> values) {
        if (values.empty()) return nullptr;
        void* copy = memory_.allocate(values.size_bytes(), alignof(T));
        return static_cast<const T*>(std::memcpy(copy, values.data(), values.size_bytes()));
    }

    const char* copy(const char* text) {
        return text ? copy<char>({text, std::strlen(text) + 1}) : nullptr;
    }

private:
    std::pmr::monotonic_buffer_resource memory_{huge_pages()};
};

} // namespace perfplug
