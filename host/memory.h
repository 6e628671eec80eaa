// SPDX-License-Identifier: MIT
// Memory for the tables that grow with a recording's distinct stacks, threads and maps.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <span>
#include <string_view>

namespace perfplug {

// Throws an Error past its limit: a small file can describe more stacks than any machine holds.
class Memory : public std::pmr::memory_resource {
public:
    explicit Memory(uint64_t limit) : limit_(limit) {}

private:
    void* do_allocate(size_t size, size_t alignment) override;
    void do_deallocate(void* block, size_t size, size_t alignment) override;
    bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    uint64_t limit_, used_ = 0;
};

// Frees nothing until it goes, and never moves or destroys what it holds.
class Arena {
public:
    explicit Arena(Memory& memory) : memory_(&memory) {}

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
    std::pmr::monotonic_buffer_resource memory_;
};

} // namespace perfplug
