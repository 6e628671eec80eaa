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
    if (find_chain(awaited.tid, awaited.cookie))
        release(held_.lower_bound(awaited.tid), held_.upper_bound(awaited.tid));
    if (bytes_held_ > max_bytes_held) give_up();
}

const DeferredChains::UserChain* DeferredChains::find_chain(int32_t tid, uint64_t cookie) const {
    const auto found = latest_.find(tid);
    return found != latest_.end() && found->second.cookie == cookie ? &found->second : nullptr;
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
    if (bytes_of_latest_ > max_bytes_held) {
        latest_.clear();
        bytes_of_latest_ = 0;
    }
    const auto [entry, is_new] = latest_.try_emplace(brought.tid);
    UserChain& chain = entry->second;
    const size_t earlier_size = chain.words.capacity();
    chain.cookie = brought.cookie;
    chain.words.assign(brought.user_chain.begin(), brought.user_chain.end());
    bytes_of_latest_ += chain.words.capacity() - earlier_size + (is_new ? bookkeeping_size : 0);
    release(held_.lower_bound(brought.tid), held_.upper_bound(brought.tid));
}

bool DeferredChains::give_up() {
    release(held_.begin(), held_.end());
    return has_released();
}

void DeferredChains::add_next_released(RecordParser& parser, Batch& batch) {
    spare_ = std::move(released_.back());
    released_.pop_back();
    const Held& held = spare_.mapped();
    const UserChain* chain = find_chain(spare_.key(), held.cookie);
    if (!chain) ++problems_->unjoined_chains;

    const std::span<uint64_t> copy = batch.words.add(held.sample.size() / word_size + 1);
    std::memcpy(copy.data(), held.sample.data(), held.sample.size());
    const Bytes user_chain = chain ? chain->words : Bytes();
    parser.add_sample(bytes_of(copy.data(), held.sample.size()), batch, &user_chain);
}

} // namespace perfplug
