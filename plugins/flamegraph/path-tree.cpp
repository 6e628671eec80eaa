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

// A frame has one for each of its levels.
void PathTree::grow_branches() {
    auto [frames, leaves] = paths_->finish();
    paths_.reset();
    size_t count = 1;
    for (const PrefixTree::Node& frame : std::span(frames).subspan(1))
        count += levels(frame.label).size();
    branches_.reserve(count);
    // Each frame's `parent` becomes its own last branch.
    for (PrefixTree::Node& frame : std::span(frames).subspan(1)) {
        uint32_t& at = frame.parent = frames[frame.parent].parent;
        for (uint32_t level = starts_[frame.label]; level < starts_[frame.label + 1]; ++level)
            branches_.push_back({.level = level, .parent = std::exchange(at, branches_.size())});
    }
    leaves_ = std::move(leaves);
    for (uint32_t& leaf : leaves_) leaf = frames[leaf].parent;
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
    grow_branches();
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
                // A first child mostly follows its parent, but the second may lie anywhere.
                prefetch_line(&branches_[branches_[child.first_child].next_sibling]);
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
    branches_ = LargeVector<Branch>();
}

} // namespace perfplug
