// SPDX-License-Identifier: MIT
#include "plugins/folded/line-tree.h"

#include <algorithm>
#include <numeric>

#include "common/base/prefetch.h"

namespace perfplug {

LineTree::Name LineTree::name(const std::string& text) {
    const auto [entry, is_new] = names_.try_emplace(text, texts_.size());
    if (is_new) texts_.insert(texts_.end(), {text + ';', text + ' '});
    return entry->second;
}

void LineTree::add(std::span<Name> line, uint64_t weight) {
    ++line.back();
    paths_->add(line);
    weights_.push_back(weight);
}

// Depth first. A walk would wait for memory at each node, so their places are worked out instead.
std::vector<uint32_t> LineTree::in_order(std::span<const PrefixTree::Node> nodes) const {
    std::vector<Name> names(texts_.size());
    std::iota(names.begin(), names.end(), 0);
    std::ranges::sort(names, {}, [&](Name name) {
        return std::string_view(texts_[name]).substr(0, texts_[name].size() - name % 2);
    });
    std::vector<uint32_t> starts(texts_.size()), order(nodes.size());
    for (const PrefixTree::Node& node : nodes.subspan(1)) ++starts[node.label];
    for (uint32_t start = 1; const Name name : names) start += std::exchange(starts[name], start);
    for (uint32_t node = 1; node < nodes.size(); ++node) order[starts[nodes[node].label]++] = node;

    struct Subtree {
        uint32_t size = 1, filled = 1, place = 0; // at first, from its parent's
    };
    std::vector<Subtree> subtrees(nodes.size());
    for (size_t node = nodes.size() - 1; node > 0; --node)
        subtrees[nodes[node].parent].size += subtrees[node].size;
    for (const uint32_t node : std::span(order).subspan(1)) {
        uint32_t& filled = subtrees[nodes[node].parent].filled;
        subtrees[node].place = std::exchange(filled, filled + subtrees[node].size);
    }
    for (uint32_t node = 1; node < nodes.size(); ++node)
        order[subtrees[node].place += subtrees[nodes[node].parent].place] = node;
    return order;
}

void LineTree::for_each_line(absl::FunctionRef<void(std::string_view, uint64_t)> visit) {
    const auto [nodes, leaves] = paths_->finish();
    const std::vector<uint32_t> order = in_order(nodes);
    struct Amounts {
        uint64_t weight = 0;
        size_t length = 0; // of the text up to its end
    };
    std::vector<Amounts> amounts(nodes.size());
    for (size_t path = 0; path < leaves.size(); ++path)
        amounts[leaves[path]].weight += weights_[path];
    weights_.clear();

    std::string text;
    for (size_t place = 1; place < order.size(); ++place) {
        constexpr size_t ahead = 16;
        const uint32_t node = order[place],
                       later = order[std::min(place + ahead, order.size() - 1)];
        prefetch_line(&nodes[later]);
        prefetch_line(&amounts[later]);
        text.resize(amounts[nodes[node].parent].length);
        text += texts_[nodes[node].label];
        amounts[node].length = text.size();
        if (nodes[node].label % 2) visit(text, amounts[node].weight);
    }
}

} // namespace perfplug
