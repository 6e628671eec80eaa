// SPDX-License-Identifier: MIT
// Memory for the tables that grow with a recording's distinct stacks, threads and maps.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <span>
#include <utility>
#include <vector>

#include "common/base/workers.h"

namespace perfplug {

// Throws an Error past its limit: a small file can describe more stacks than any machine holds.
class Memory : public std::pmr::memory_resource {
public:
    explicit Memory(uint64_t limit, Workers* workers = nullptr)
        : limit_(limit), workers_(workers) {}

    uint64_t limit() const { return limit_; }
    uint64_t used() const { return used_.load(std::memory_order_relaxed); }

    // Counts what a library has allocated for us. False if that would pass the limit.
    bool reserve(uint64_t size);
    void release(uint64_t size) { used_ -= size; }
    // For later use. Meanwhile a worker has the kernel clear its pages.
    std::span<char> allocate_ahead(size_t size);

private:
    void* do_allocate(size_t size, size_t alignment) override;
    void do_deallocate(void* block, size_t size, size_t alignment) override;
    bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    uint64_t limit_;
    std::atomic<uint64_t> used_ = 0; // workers open binaries
    Workers* workers_;
};

// Gives the kernel the pages that malloc would keep between the blocks in use.
void return_free_memory();

// Frees all or nothing, and never moves or destroys what it holds.
class Arena {
public:
    explicit Arena(Memory& memory) : memory_(memory) {}
    Arena(const Arena&) = delete;
    ~Arena() { clear(); }

    void clear();

    template <class T>
    T* room_for(size_t count) {
        static_assert(std::is_trivially_destructible_v<T>);
        return static_cast<T*>(allocate(count * sizeof(T), alignof(T)));
    }

    template <class T>
    T& make(const T& value) {
        return *new (room_for<T>(1)) T(value);
    }

    template <class T>
    const T* copy(std::span<const T> values) {
        if (values.empty()) return nullptr;
        T* copy = room_for<T>(values.size());
        return static_cast<const T*>(std::memcpy(copy, values.data(), values.size_bytes()));
    }

    const char* copy(const char* text) {
        return text ? copy<char>({text, std::strlen(text) + 1}) : nullptr;
    }

private:
    void* allocate(size_t size, size_t alignment) {
        used_ = (used_ + alignment - 1) & -alignment;
        if (used_ + size > block_.size()) [[unlikely]]
            grow(size);
        return block_.data() + std::exchange(used_, used_ + size);
    }
    void grow(size_t least_size);

    Memory& memory_;
    std::vector<std::span<char>> blocks_;
    std::span<char> block_, next_block_; // the one being filled, and one that is ready or empty
    size_t used_ = 0;
};

} // namespace perfplug
