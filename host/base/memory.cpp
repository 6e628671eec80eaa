// SPDX-License-Identifier: MIT
#include "host/base/memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "common/base/error.h"

namespace perfplug {
namespace {

constexpr size_t huge_page_size = 2 << 20;

std::align_val_t alignment_for(size_t size, size_t alignment) {
    return std::align_val_t(size < huge_page_size ? alignment : huge_page_size);
}

// A page fault for every 4 KiB of a table would cost more than filling it.
void* new_block(size_t size, size_t alignment) {
    void* block = operator new(size, alignment_for(size, alignment));
    if (size >= huge_page_size) madvise(block, size, MADV_HUGEPAGE);
    return block;
}

} // namespace

bool Memory::reserve(uint64_t size) {
    if (size > limit_ - used_) return false;
    used_ += size;
    return true;
}

void Memory::charge(size_t size) {
    if (!reserve(size))
        fail(
            "the recording's stacks, maps and binaries need more than {} MiB; raise --max-memory, "
            "or read a part of it with --time or --comms",
            limit_ >> 20);
}

void* Memory::do_allocate(size_t size, size_t alignment) {
    charge(size);
    return new_block(size, alignment);
}

void Memory::do_deallocate(void* block, size_t size, size_t alignment) {
    operator delete(block, alignment_for(size, alignment));
    used_ -= size;
}

void Arena::clear() {
    for (const std::span<char> block : blocks_) memory_.deallocate(block.data(), block.size());
    blocks_.clear();
    block_ = {};
    used_ = 0;
}

// Blocks double, so that a small recording touches little.
void Arena::grow(size_t least_size) {
    constexpr size_t first_size = 4 << 10, last_size = 4 << 20;
    const size_t size = std::max(least_size, std::clamp(2 * block_.size(), first_size, last_size));
    blocks_.reserve(blocks_.size() + 1);
    block_ = {static_cast<char*>(memory_.allocate(size)), size};
    blocks_.push_back(block_);
    used_ = 0;
}

} // namespace perfplug
