// SPDX-License-Identifier: MIT
#include "host/base/memory.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/large-tables.h"

namespace perfplug {
namespace {

std::align_val_t alignment_for(size_t size, size_t alignment) {
    return std::align_val_t(size < huge_page_size ? alignment : huge_page_size);
}

} // namespace

bool Memory::reserve(uint64_t size) {
    if (size > limit_) return false;
    const bool fits = (used_ += size) <= limit_;
    if (!fits) used_ -= size;
    return fits;
}

// The advice changes no byte, so it does no harm if it comes late, or after the block was freed.
std::span<char> Memory::allocate_ahead(size_t size) {
    constexpr int populate_write = 23; // MADV_POPULATE_WRITE, of Linux 5.14
    char* block = static_cast<char*>(allocate(size));
    if (workers_) workers_->post([=] { madvise(block, size, populate_write); });
    return {block, size};
}

// A page fault for every 4 KiB of a table would cost more than filling it.
void* Memory::do_allocate(size_t size, size_t alignment) {
    if (!reserve(size))
        fail(
            "the recording's stacks, maps and binaries need more than {} MiB; raise --max-memory, "
            "or read a part of it with --time or --comms",
            limit_ >> 20);
    void* block = operator new(size, alignment_for(size, alignment));
    advise_huge_pages(block, size);
    return block;
}

void Memory::do_deallocate(void* block, size_t size, size_t alignment) {
    operator delete(block, alignment_for(size, alignment));
    used_ -= size;
}

void return_free_memory() {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void Arena::clear() {
    for (const std::span<char> block : blocks_) memory_.deallocate(block.data(), block.size());
    blocks_.clear();
    block_ = next_block_ = {};
    used_ = 0;
}

// Blocks double, so that a small recording touches little.
void Arena::grow(size_t least_size) {
    constexpr size_t first_size = 4 << 10, last_size = huge_page_size;
    const size_t size = std::max(least_size, std::clamp(2 * block_.size(), first_size, last_size));
    blocks_.reserve(blocks_.size() + 2);
    block_ = next_block_.size() >= size
                 ? std::exchange(next_block_, {})
                 : blocks_.emplace_back(static_cast<char*>(memory_.allocate(size)), size);
    used_ = 0;
    if (size == last_size && next_block_.empty())
        next_block_ = blocks_.emplace_back(memory_.allocate_ahead(size));
}

} // namespace perfplug
