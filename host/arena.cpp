// SPDX-License-Identifier: MIT
#include "host/arena.h"

#include <sys/mman.h>

#include <algorithm>

namespace perfplug {
namespace {

constexpr size_t huge_page_size = 2 << 20;

class HugePages : public std::pmr::memory_resource {
    static std::align_val_t alignment_for(size_t size, size_t alignment) {
        return std::align_val_t(size < huge_page_size ? alignment : huge_page_size);
    }

    void* do_allocate(size_t size, size_t alignment) override {
        void* block = operator new(size, alignment_for(size, alignment));
        if (size >= huge_page_size) madvise(block, size, MADV_HUGEPAGE);
        return block;
    }

    void do_deallocate(void* block, size_t size, size_t alignment) override {
        operator delete(block, alignment_for(size, alignment));
    }

    bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }
};

} // namespace

std::pmr::memory_resource* huge_pages() {
    static HugePages resource;
    return &resource;
}

} // namespace perfplug
