// SPDX-License-Identifier: MIT
#include "plugins/folded/line-tree.h"

#include <algorithm>
#include <numeric>

namespace perfplug {

LineTree::Name LineTree::name(const std::string& text) {
    const auto [entry, is_new] = names_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(text + ';');
    return entry->second;
}

LineTree::Node LineTree::find_or_add(Node parent, Name name) {
    const Edge added{name, Node(nodes_.size())};
    Links& links = nodes_[parent];
    if (Edge* free = std::ranges::find(links.first, none, &Edge::name);
        free != std::end(links.first)) {
        *free = added;
    } else {
        const auto [entry, is_new] =
            overflow_.try_emplace(uint64_t{parent} << 32 | name, added.node);
        if (!is_new) return entry->second;
        further_.push_back({added, links.more});
        links.more = further_.size() - 1;
    }
    nodes_.emplace_back();
    return added.node;
}

inline LineTree::Node LineTree::child(Node parent, Name name) {
    const Links& links = nodes_[parent];
    const Edge& edge = links.first[links.first[0].name != name];
    return edge.name == name ? edge.node : find_or_add(parent, name);
}

// Most steps miss the cache. When lines take turns, they wait for memory at the same time.
void LineTree::take(Lines& lines) {
    constexpr size_t most_at_once = 32;
    struct Insertion {
        Node node;
        uint32_t next, line;
    };
    std::vector<Insertion> insertions;
    for (uint32_t line = 0; line < lines.ends.size() || !insertions.empty();) {
        for (; line < lines.ends.size() && insertions.size() < most_at_once; ++line)
            insertions.push_back({root, line ? lines.ends[line - 1] : 0, line});
        size_t kept = 0;
        for (const Insertion insertion : insertions) {
            if (insertion.next == lines.ends[insertion.line]) {
                nodes_[insertion.node].is_line = true;
                nodes_[insertion.node].weight += lines.weights[insertion.line];
                continue;
            }
            const Node node = child(insertion.node, lines.names[insertion.next]);
            __builtin_prefetch(&nodes_[node]);
            insertions[kept++] = {node, insertion.next + 1, insertion.line};
        }
        insertions.resize(kept);
    }
    lines.names.clear();
    lines.ends.clear();
    lines.weights.clear();
}

// A name sorts in two places, since "f" < "f2" < "f;g": 2n is where it ends a line, and 2n + 1
// where the line goes on.
std::vector<uint32_t> LineTree::ranks() const {
    std::vector<uint32_t> sorted(2 * texts_.size()), ranks(sorted.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::sort(sorted, {}, [&](uint32_t form) {
        const std::string_view text = texts_[form / 2];
        return text.substr(0, text.size() - 1 + form % 2);
    });
    for (uint32_t rank = 0; rank < sorted.size(); ++rank) ranks[sorted[rank]] = rank;
    return ranks;
}

void LineTree::for_each_line(const std::function<void(std::string_view, uint64_t)>& visit) {
    struct Step {
        Edge edge;
        uint32_t rank;
        bool goes_on;
        size_t length; // of the text before it
    };
    const std::vector<uint32_t> rank_of = ranks();
    std::vector<Step> pending; // the next one is last
    std::string text;

    const auto add_steps = [&](Edge edge) {
        if (edge.name == none) return;
        const Links& child = nodes_[edge.node];
        if (child.is_line) pending.push_back({edge, rank_of[2 * edge.name], false, text.size()});
        if (child.first[0].name != none)
            pending.push_back({edge, rank_of[2 * edge.name + 1], true, text.size()});
    };
    const auto enter = [&](const Links& links) {
        const auto before = std::ssize(pending);
        std::ranges::for_each(links.first, add_steps);
        for (uint32_t at = links.more; at != none; at = further_[at].more)
            add_steps(further_[at].edge);
        std::ranges::sort(pending.begin() + before, pending.end(), std::greater(), &Step::rank);
    };

    for (enter(nodes_[root]); !pending.empty();) {
        const Step step = pending.back();
        pending.pop_back();
        text.resize(step.length);
        text += texts_[step.edge.name];
        const Links& links = nodes_[step.edge.node];
        if (step.goes_on)
            enter(links);
        else
            visit({text.data(), text.size() - 1}, links.weight);
    }
}

} // namespace perfplug
