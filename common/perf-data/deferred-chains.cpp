// SPDX-License-Identifier: MIT
#include "common/perf-data/deferred-chains.h"

#include <utility>

namespace perfplug {
namespace {

constexpr size_t bookkeeping_size = 128; // of each held sample, roughly

} // namespace

void DeferredChains::hold(Bytes sample, const RecordParser::Deferral& awaited) {
    if (spare_) spare_.key() = awaited.tid;
    Held& held =
        (spare_ ? held_.insert(std::exchange(spare_, {})) : held_.emplace(awaited.tid, Held()))
            ->second;
    held.sample.assign(sample.begin(), sample.end());
    held.cookie = awaited.cookie;
    held.arrival = ++arrivals_;
    bytes_held_ += held.sample.capacity() + bookkeeping_size;
    if (bytes_held_ > max_bytes_held) give_up();
}

void DeferredChains::release(ByThread::iterator first, ByThread::iterator last) {
    while (first != last) {
        bytes_held_ -= first->second.sample.capacity() + bookkeeping_size;
        released_.push_back(held_.extract(first++));
    }
    std::ranges::sort(released_, std::greater(),
                      [](const ByThread::node_type& node) { return node.mapped().arrival; });
}

void DeferredChains::resolve(const RecordParser::Deferral& brought) {
    cookie_ = brought.cookie;
    user_chain_.assign(brought.user_chain.begin(), brought.user_chain.end());
    release(held_.lower_bound(brought.tid), held_.upper_bound(brought.tid));
}

bool DeferredChains::give_up() {
    cookie_.reset();
    release(held_.begin(), held_.end());
    return has_released();
}

void DeferredChains::add_next_released(RecordParser& parser, Batch& batch) {
    spare_ = std::move(released_.back());
    released_.pop_back();
    const Held& held = spare_.mapped();
    const bool is_joined = held.cookie == cookie_;
    if (!is_joined) ++problems_->unjoined_chains;

    const std::span<uint64_t> copy = batch.words.add(held.sample.size() / word_size + 1);
    std::memcpy(copy.data(), held.sample.data(), held.sample.size());
    const Bytes user_chain = is_joined ? user_chain_ : Bytes();
    parser.add_sample(bytes_of(copy.data(), held.sample.size()), batch, &user_chain);
}

} // namespace perfplug
