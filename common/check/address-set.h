// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>

#include "common/check/image.h"

namespace perfplug::check {

// A bit for each address of a file's code; other addresses are never in it. Threads may share it.
class AddressSet {
public:
    explicit AddressSet(const Image& image) {
        for (const Region& region : image.regions()) {
            if (!region.section->is_code()) continue;
            if (size_ == 0) start_ = region.start;
            size_ = region.end() - start_;
        }
        if (size_ > max_size) fail("its code is spread over more than {} GiB", max_size >> 30);
        // calloc, so that the holes between sections cost nothing.
        words_.reset(static_cast<uint64_t*>(std::calloc(size_ / bits + 1, sizeof(uint64_t))));
        if (!words_) throw std::bad_alloc();
    }

    // Inserts addresses of code that are close together, with one atomic operation for many.
    class Inserter {
    public:
        explicit Inserter(AddressSet& set) : set_(set) {}
        Inserter(const Inserter&) = delete;
        ~Inserter() { flush(); }

        void insert(uint64_t address) {
            const uint64_t index = address - set_.start_;
            if (index / bits != index_ / bits) flush();
            index_ = index;
            pending_ |= uint64_t{1} << index % bits;
        }

    private:
        void flush() {
            if (pending_ != 0) set_.word(index_).fetch_or(pending_, std::memory_order_relaxed);
            pending_ = 0;
        }

        AddressSet& set_;
        uint64_t index_ = 0, pending_ = 0;
    };

    void insert(uint64_t address) {
        const uint64_t index = address - start_;
        if (index < size_ && !contains(address))
            word(index).fetch_or(uint64_t{1} << index % bits, std::memory_order_relaxed);
    }
    bool contains(uint64_t address) const {
        const uint64_t index = address - start_;
        return index < size_ && (word(index).load(std::memory_order_relaxed) >> index % bits & 1);
    }

private:
    static constexpr uint64_t bits = 64, max_size = uint64_t{4} << 30;

    std::atomic_ref<uint64_t> word(uint64_t index) const {
        return std::atomic_ref(words_.get()[index / bits]);
    }

    uint64_t start_ = 0, size_ = 0;
    Handle<uint64_t, std::free> words_;
};

} // namespace perfplug::check
