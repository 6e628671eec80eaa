// SPDX-License-Identifier: MIT
#include "common/profile/prefix-tree.h"

#include "common/base/prefetch.h"

namespace perfplug {
namespace {

// Among a million prefixes, two have one hash in one run of thirty million.
constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15, its_inverse = 0xf1de83e19937733d;
static_assert(golden_ratio * its_inverse == 1);

uint64_t with_label(uint64_t hash, uint32_t label) {
    hash = (hash + label) * golden_ratio;
    return hash ^ hash >> 32;
}

uint64_t without_label(uint64_t hash, uint32_t label) {
    return (hash ^ hash >> 32) * its_inverse - label;
}

} // namespace

PrefixTree::PrefixTree(Host host, size_t likely_paths)
    : host_(host), slots_(std::bit_ceil(likely_paths * 3 / 2 + 2)) {
    grown_.nodes.reserve(slots_.size());
    grown_.leaves.reserve(likely_paths);
}

uint32_t PrefixTree::add(std::span<const uint32_t> path) {
    constexpr size_t paths_in_batch = 4096;
    uint64_t hash = golden_ratio;
    for (const uint32_t label : path) hash = with_label(hash, label);
    filling_.labels.insert(filling_.labels.end(), path.begin(), path.end());
    filling_.paths.push_back({hash, filling_.labels.size()});
    if (filling_.paths.size() == paths_in_batch) hand_over();
    return path_count_++;
}

void PrefixTree::hand_over() {
    if (insertion_) insertion_->wait();
    std::swap(filling_, handed_over_);
    insertion_.emplace(host_, [this] { insert(handed_over_); });
    filling_.labels.clear();
    filling_.paths.clear();
}

PrefixTree::Grown PrefixTree::finish() {
    if (insertion_) insertion_->wait();
    insert(filling_);
    slots_ = LargeVector<Slot>();
    return std::move(grown_);
}

inline PrefixTree::Slot& PrefixTree::slot_for(uint64_t hash) {
    size_t at = home_of(hash);
    while (slots_[at].node && slots_[at].hash != hash) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
}

void PrefixTree::insert(const Batch& batch) {
    constexpr size_t ahead = 8, usual_look_ups = 4;
    for (size_t i = 0, start = 0; i < batch.paths.size(); start = batch.paths[i++].end) {
        auto [hash, end] = batch.paths[std::min(i + ahead, batch.paths.size() - 1)];
        for (size_t left = std::min(usual_look_ups, end); left > 0; --left) {
            prefetch_line(&slots_[home_of(hash)]);
            hash = without_label(hash, batch.labels[--end]);
        }
        const std::span path = std::span(batch.labels).first(batch.paths[i].end).subspan(start);
        grown_.leaves.push_back(insert(path, batch.paths[i].hash));
    }
}

uint32_t PrefixTree::insert(std::span<const uint32_t> path, uint64_t hash) {
    while (grown_.nodes.size() + path.size() > slots_.size() / 4 * 3)
        for (const Slot slot : std::exchange(slots_, LargeVector<Slot>(2 * slots_.size())))
            if (slot.node) slot_for(slot.hash) = slot;
    size_t known = path.size();
    uint32_t node = 0;
    while (known > 0 && !(node = slot_for(hash).node)) hash = without_label(hash, path[--known]);
    for (const uint32_t label : path.subspan(known)) {
        grown_.nodes.push_back({std::exchange(node, grown_.nodes.size()), label});
        hash = with_label(hash, label);
        slot_for(hash) = {hash, node};
    }
    return node;
}

} // namespace perfplug
