// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "common/profile/prefix-tree.h"
#include "plugins/flamegraph/graph.h"

namespace perfplug {

// A function of a frame, and the line that it was at.
struct Level {
    uint32_t function = 0, note = 0, line = 0;

    auto operator<=>(const Level&) const = default;
};
using Levels = std::vector<Level>; // of one frame, the outermost function first

// The tree of all stacks, in which each line of a function still has branches of its own.
class PathTree {
public:
    uint32_t levels_id(const Levels& levels);
    std::span<const Level> levels(uint32_t id) const {
        return std::span(levels_).subspan(starts_[id], starts_[id + 1] - starts_[id]);
    }

    void reserve(Host host, size_t paths) {
        if (!paths_) paths_.emplace(host, paths);
    }
    // Takes ids of levels, from the root, and returns the path's number.
    uint32_t add(std::span<const uint32_t> path) { return paths_->add(path); }
    // Gives the graph its nodes and calls, and turns its tallies' numbers of paths into nodes.
    void merge_lines_into(Graph& graph);

private:
    struct Branch {
        uint32_t level : 31 = 0, keeps_call : 1 = false;
        uint32_t parent = 0; // at the end, its node
        uint32_t first_child = 0, next_sibling = 0;
    };

    void grow_branches();
    void link_children(const Graph& graph);

    // The levels of one frame after another, and where each frame's start.
    std::vector<Level> levels_ = {Level()};
    std::vector<uint32_t> starts_ = {1};
    std::map<Levels, uint32_t> levels_ids_;
    std::optional<PrefixTree> paths_;
    LargeVector<Branch> branches_{1}; // 0 is the root
    std::vector<uint32_t> leaves_;    // by path
};

} // namespace perfplug
