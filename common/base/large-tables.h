// SPDX-License-Identifier: MIT
// Tables with an entry for each stack. Their time goes into page faults, and into misses of the TLB
// and the cache.
#pragma once

#include <sys/mman.h>

#include <vector>

#include "common/base/hash-map.h"

namespace perfplug {

template <class T>
struct HugePageAllocator {
    using value_type = T;
    static constexpr size_t page_size = 2 << 20;

    HugePageAllocator() = default;
    template <class Other>
    HugePageAllocator(HugePageAllocator<Other>) {} // NOLINT(google-explicit-constructor)
    bool operator==(const HugePageAllocator&) const = default;

    static std::align_val_t alignment(size_t count) {
        return std::align_val_t(count * sizeof(T) < page_size ? alignof(std::max_align_t)
                                                              : page_size);
    }
    T* allocate(size_t count) {
        void* block = operator new(count * sizeof(T), alignment(count));
        if (count * sizeof(T) >= page_size) madvise(block, count * sizeof(T), MADV_HUGEPAGE);
        return static_cast<T*>(block);
    }
    void deallocate(T* block, size_t count) { operator delete(block, alignment(count)); }
};

template <class T>
using LargeVector = std::vector<T, HugePageAllocator<T>>;

template <class Key>
using LargeIndex = absl::flat_hash_map<Key, uint32_t, absl::Hash<Key>, std::equal_to<>,
                                       HugePageAllocator<std::pair<const Key, uint32_t>>>;

} // namespace perfplug
