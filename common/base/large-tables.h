// SPDX-License-Identifier: MIT
// Tables with an entry for each stack. Their time goes into page faults, and into misses of the TLB
// and the cache.
#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

#include "common/base/hash-map.h"

namespace perfplug {

constexpr size_t huge_page_size = 2 << 20;

// For those that lie wholly within the block.
inline void advise_huge_pages(void* block, size_t size) {
    if (std::align(huge_page_size, huge_page_size, block, size))
        madvise(block, size & -huge_page_size, MADV_HUGEPAGE);
}

template <class T>
struct HugePageAllocator {
    using value_type = T;

    HugePageAllocator() = default;
    template <class Other>
    HugePageAllocator(HugePageAllocator<Other>) {} // NOLINT(google-explicit-constructor)
    bool operator==(const HugePageAllocator&) const = default;

    static std::align_val_t alignment(size_t count) {
        return std::align_val_t(count * sizeof(T) < huge_page_size ? alignof(std::max_align_t)
                                                                   : huge_page_size);
    }
    T* allocate(size_t count) {
        void* block = operator new(count * sizeof(T), alignment(count));
        advise_huge_pages(block, count * sizeof(T));
        return static_cast<T*>(block);
    }
    void deallocate(T* block, size_t count) { operator delete(block, alignment(count)); }
};

template <class T>
using LargeVector = std::vector<T, HugePageAllocator<T>>;

template <class Key, class Value>
using LargeMap = absl::flat_hash_map<Key, Value, absl::Hash<Key>, std::equal_to<>,
                                     HugePageAllocator<std::pair<const Key, Value>>>;

} // namespace perfplug
