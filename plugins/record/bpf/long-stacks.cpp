// SPDX-License-Identifier: MIT
#include "plugins/record/bpf/long-stacks.h"

#include <algorithm>

namespace perfplug::record {
namespace {

constexpr size_t most_pages = (24 << 20) / STACK_PAGE_SIZE, most_waiting_stacks = 4096;

// A page that is not in memory may have been swapped out, so it need not be empty. Words of these
// bytes are no address, and end a walk with a mark, where 0 could pass for a stack's bottom.
constexpr uint8_t unknown_byte = 0xa5;

} // namespace

LongStacks::Page::Page(const copied_page& copied, std::atomic<size_t>& count)
    : address(copied.address), bytes(std::to_array(copied.bytes)), count(count) {
    ++count;
}

std::shared_ptr<const LongStacks::Page> LongStacks::keep(const copied_page& copied) {
    if (latest_.size() >= most_pages / 2) latest_.clear();
    std::shared_ptr<const Page>& latest = latest_[copied.address];
    if (latest && std::memcmp(latest->bytes.data(), copied.bytes, sizeof copied.bytes) == 0)
        return latest;
    latest = page_count_ < most_pages ? std::make_shared<Page>(copied, page_count_) : nullptr;
    return latest;
}

bool LongStacks::add(int32_t tid, uint64_t time, uint64_t stack_pointer, Pages pages) {
    const std::lock_guard lock(mutex_);
    if (waiting_.size() >= most_waiting_stacks) return false;
    waiting_[{time, tid}] = {stack_pointer, std::move(pages)};
    return true;
}

// Earlier ones belong to samples that the host has passed over.
LongStacks::Stack LongStacks::take(const perfplug_sample& sample) {
    const std::lock_guard lock(mutex_);
    waiting_.erase(waiting_.begin(), waiting_.lower_bound({sample.time, INT32_MIN}));
    auto found = waiting_.extract({sample.time, sample.thread->tid});
    return found ? std::move(found.mapped()) : Stack();
}

const perfplug_sample* LongStacks::lengthen(const perfplug_sample& sample, uint32_t longest) {
    const Stack stack = take(sample);
    if (stack.pages.empty()) return nullptr;
    const uint64_t size = stack.pages.back()->address + STACK_PAGE_SIZE - stack.stack_pointer;
    if (size <= sample.user_stack_size || size > longest) return nullptr;

    bytes_.reserve(size);
    const Bytes dump = bytes_of(sample.user_stack, sample.user_stack_size);
    bytes_.assign(dump.begin(), dump.end());
    for (const std::shared_ptr<const Page>& page : stack.pages) {
        const uint64_t reached = stack.stack_pointer + bytes_.size();
        if (page->address > reached)
            bytes_.resize(page->address - stack.stack_pointer, unknown_byte);
        const size_t overlap =
            std::min<uint64_t>(reached - std::min(reached, page->address), STACK_PAGE_SIZE);
        bytes_.insert(bytes_.end(), page->bytes.begin() + overlap, page->bytes.end());
    }
    longer_ = sample;
    longer_.user_stack = bytes_.data();
    longer_.user_stack_size = bytes_.size();
    return &longer_;
}

} // namespace perfplug::record
