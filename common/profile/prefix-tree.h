// SPDX-License-Identifier: MIT
// The tree of many paths. A stack is deep, and all of it but the last few frames is in the tree
// already. So it is looked up from its leaf, by the hashes of its prefixes: a walk from the root
// would miss the cache at each step. A worker does that for some paths while the next are made.
#pragma once

#include "common/base/large-tables.h"
#include "common/plugin/job.h"

namespace perfplug {

class PrefixTree {
public:
    struct Node {
        uint32_t parent = 0, label = 0;
    };
    struct Grown {
        LargeVector<Node> nodes{1};   // 0 is the root, and a parent comes before its children
        std::vector<uint32_t> leaves; // by path
    };

    PrefixTree(Host host, size_t likely_paths);

    // Its labels, from the root. Returns the path's number.
    uint32_t add(std::span<const uint32_t> path);
    Grown finish();

private:
    struct Batch {
        struct Path {
            uint64_t hash;
            size_t end; // in `labels`
        };
        std::vector<uint32_t> labels;
        std::vector<Path> paths;
    };
    struct [[gnu::packed]] Slot {
        uint64_t hash;
        uint32_t node; // 0 if it is free
    };

    void hand_over();
    void insert(const Batch& batch);
    uint32_t insert(std::span<const uint32_t> path, uint64_t hash);
    size_t home_of(uint64_t hash) const {
        return hash >> std::countl_zero<uint64_t>(slots_.size() - 1);
    }
    Slot& slot_for(uint64_t hash);

    Host host_;
    Grown grown_;
    LargeVector<Slot> slots_;
    uint32_t path_count_ = 0;
    Batch filling_, handed_over_;
    std::optional<Job> insertion_; // last, since it uses the rest
};

} // namespace perfplug
