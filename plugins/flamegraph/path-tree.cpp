// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/path-tree.h"

#include "common/base/prefetch.h"

namespace perfplug {

uint32_t PathTree::levels_id(const Levels& levels) {
    const auto [known, is_new] = levels_ids_.try_emplace(levels, levels_ids_.size());
    if (is_new) {
        levels_.insert(levels_.end(), levels.begin(), levels.end());
        starts_.push_back(levels_.size());
    }
    return known->second;
}

void PathTree::reserve(size_t paths) {
    constexpr size_t usual_new_branches = 2;
    branches_.reserve(branches_.size() + 2 * usual_new_branches * paths);
    branches_by_hash_.reserve(branches_by_hash_.size() + usual_new_branches * paths);
}

// Among a million prefixes, two have one hash in one run of thirty million.
uint32_t PathTree::add(std::span<const uint32_t> path) {
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    constexpr size_t batch_size = 8, usual_look_ups = 3;
    prefixes_.resize(prefixes_.size() + path.size());
    const std::span prefixes = std::span(prefixes_).last(path.size());
    uint64_t hash = golden_ratio;
    for (size_t i = 0; i < path.size(); ++i) {
        const uint32_t levels = path[path.size() - 1 - i];
        hash = (hash + levels) * golden_ratio;
        hash ^= hash >> 32;
        prefixes[i] = {hash, levels};
    }
    for (const Prefix& prefix : prefixes.last(std::min(path.size(), usual_look_ups)))
        prefetch_entry(branches_by_hash_, prefix.hash);
    waiting_.push_back(prefixes_.size());
    if (waiting_.size() == batch_size) settle();
    return leaves_.size() + waiting_.size() - 1;
}

void PathTree::settle() {
    size_t start = 0;
    for (const size_t end : waiting_) {
        leaves_.push_back(grow(std::span(prefixes_).subspan(start, end - start)));
        start = end;
    }
    prefixes_.clear();
    waiting_.clear();
}

uint32_t PathTree::grow(std::span<const Prefix> path) {
    size_t known = path.size();
    uint32_t at = 0;
    for (; known > 0; --known)
        if (const auto found = branches_by_hash_.find(path[known - 1].hash);
            found != branches_by_hash_.end()) {
            at = found->second;
            break;
        }
    for (const Prefix& prefix : path.subspan(known)) {
        for (uint32_t level = starts_[prefix.levels]; level < starts_[prefix.levels + 1]; ++level) {
            branches_.push_back({.level = level, .parent = at});
            at = branches_.size() - 1;
        }
        branches_by_hash_.emplace(prefix.hash, at);
    }
    return at;
}

// In a stack as recorded a frame need not have called the next, so only repaired ones keep calls.
void PathTree::link_children(const Graph& graph) {
    for (const Tally& tally : graph.tallies) branches_[leaves_[tally.repaired]].keeps_call = true;
    for (uint32_t at = branches_.size() - 1; at > 0; --at) {
        Branch &branch = branches_[at], &parent = branches_[branch.parent];
        branch.next_sibling = std::exchange(parent.first_child, at);
        parent.keeps_call |= branch.keeps_call;
    }
}

// Depth first. The branches on top of `pending` that have one parent, function and note make a
// node.
void PathTree::merge_lines_into(Graph& graph) {
    struct Pending {
        Node node;
        uint32_t calling_line, branch;
    };
    settle();
    branches_by_hash_ = LargeIndex<uint64_t>();
    link_children(graph);
    graph.nodes.reserve(branches_.size());
    graph.calls.reserve(branches_.size());
    std::vector<Pending> pending{{}}, children;
    while (!pending.empty()) {
        const Node node = pending.back().node;
        const uint32_t id = graph.nodes.size();
        graph.nodes.push_back(node);
        for (uint32_t last_line = 0; !pending.empty() && pending.back().node == node;
             pending.pop_back()) {
            const uint32_t line = pending.back().calling_line;
            if (line != std::exchange(last_line, line)) graph.calls.push_back({id, line});
            Branch& branch = branches_[pending.back().branch];
            branch.parent = id;
            for (uint32_t at = branch.first_child; at; at = branches_[at].next_sibling) {
                const Branch& child = branches_[at];
                const Level& level = levels_[child.level];
                prefetch_line(&branches_[child.first_child]);
                children.push_back({{id, level.function, level.note},
                                    child.keeps_call ? levels_[branch.level].line : 0,
                                    at});
            }
        }
        std::ranges::sort(children, std::greater(), [](const Pending& child) {
            return std::tie(child.node.function, child.node.note, child.calling_line);
        });
        pending.insert(pending.end(), children.begin(), children.end());
        children.clear();
    }
    for (Tally& tally : graph.tallies) {
        const Branch& leaf = branches_[leaves_[tally.repaired]];
        tally.line = levels_[leaf.level].line;
        tally.repaired = leaf.parent;
        tally.recorded = branches_[leaves_[tally.recorded]].parent;
    }
    *this = {};
}

} // namespace perfplug
