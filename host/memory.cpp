// SPDX-License-Identifier: MIT
#include "host/memory.h"

#include <sys/mman.h>

#include "common/base/error.h"

namespace perfplug {
namespace {

constexpr size_t huge_page_size = 2 << 20;

std::align_val_t alignment_for(size_t size, size_t alignment) {
    return std::align_val_t(size < huge_page_size ? alignment : huge_page_size);
}

} // namespace

// A page fault for every 4 KiB of a table would cost more than filling it.
void* Memory::do_allocate(size_t size, size_t alignment) {
    if (size > limit_ - used_)
        fail(
            "the recording's stacks and maps need more than {} MiB; raise --max-memory, or read a "
            "part of it with --time or --comms",
            limit_ >> 20);
    void* block = operator new(size, alignment_for(size, alignment));
    if (size >= huge_page_size) madvise(block, size, MADV_HUGEPAGE);
    used_ += size;
    return block;
}

void Memory::do_deallocate(void* block, size_t size, size_t alignment) {
    operator delete(block, alignment_for(size, alignment));
    used_ -= size;
}

} // namespace perfplug
