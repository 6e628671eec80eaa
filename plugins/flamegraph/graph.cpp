// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/graph.h"

#include <map>

#include "common/profile/labels.h"
#include "common/profile/language-view.h"

namespace perfplug {
namespace {

constexpr double most_unmatched_share = 0.25;

bool may_be_start_up_code(const FrameLabel& function) {
    if (is_c_library(function.module)) return true;
    // The names are for a program that is linked statically.
    for (const char* name : {"_start", "_start_c", "start_thread", "clone", "clone3", "__clone",
                             "__clone3", "libc_start_main_stage2"})
        if (function.name == name) return true;
    return function.name.starts_with("__libc_start_") || function.is_marker() ||
           function.kind == FrameKind::unknown;
}

// The functions above a node, from its parent on.
std::vector<uint32_t> callers_of(const Graph& graph, uint32_t node) {
    std::vector<uint32_t> callers;
    while ((node = graph.nodes[node].parent)) callers.push_back(graph.nodes[node].function);
    return callers;
}

// By function, the nodes at which stacks leave the start-up code for the program.
std::map<uint32_t, std::vector<uint32_t>> first_calls(const Graph& graph) {
    std::vector<bool> is_start_up;
    for (const FrameLabel& function : graph.functions)
        is_start_up.push_back(may_be_start_up_code(function));
    std::map<uint32_t, std::vector<uint32_t>> calls;
    std::vector<bool> is_starting(graph.nodes.size());
    is_starting[0] = true;
    for (uint32_t id = 1; id < graph.nodes.size(); ++id) {
        const Node& node = graph.nodes[id];
        if (!is_starting[node.parent]) continue;
        is_starting[id] = is_start_up[node.function];
        if (!is_starting[id] && graph.functions[node.function].kind == FrameKind::user)
            calls[node.function].push_back(id);
    }
    return calls;
}

} // namespace

std::vector<Weights> node_weights(const Graph& graph) {
    std::vector<Weights> weights(graph.nodes.size());
    for (const Tally& tally : graph.tallies)
        if (tally.event == 0 &&
            !(graph.hides_idle && graph.activities[tally.activity].state == ThreadState::idle))
            weights[tally.repaired][tally.recording] += tally.weight;
    for (uint32_t node = graph.nodes.size() - 1; node > 0; --node)
        for (const Side side : {new_side, base_side})
            weights[graph.nodes[node].parent][side] += weights[node][side];
    return weights;
}

std::optional<std::string> drop_differing_roots(Graph& graph) {
    const std::vector<Weights> weights = node_weights(graph);
    uint32_t heaviest = 0;
    for (const auto& [function, nodes] : first_calls(graph)) {
        const auto usual = [&, &nodes = nodes](Side side) {
            return std::ranges::max(nodes, {}, [&](uint32_t node) { return weights[node][side]; });
        };
        const uint32_t now = usual(new_side), before = usual(base_side);
        if (!weights[now][new_side] || !weights[before][base_side]) continue;
        const auto callers_now = callers_of(graph, now), callers_before = callers_of(graph, before);
        const auto is_cut = [&](const std::vector<uint32_t>& callers) {
            return !callers.empty() && graph.functions[callers.back()].is_marker();
        };
        // If neither stack is whole, the function is no root, and its marker must stay.
        if (callers_now == callers_before || (is_cut(callers_now) && is_cut(callers_before)))
            continue;
        for (const uint32_t node : nodes) graph.nodes[node].parent = 0;
        if (!heaviest || weights[now][new_side] > weights[heaviest][new_side]) heaviest = now;
    }
    if (!heaviest) return std::nullopt;
    return fmt::format("the recordings reach {} through different start-up code, which is left out",
                       graph.functions[graph.nodes[heaviest].function].name);
}

std::optional<std::string> describe_unmatched_roots(const Graph& graph) {
    const std::vector<Weights> weights = node_weights(graph);
    std::map<uint32_t, Weights> roots;
    for (uint32_t node = 1; node < graph.nodes.size(); ++node)
        if (graph.nodes[node].parent == 0)
            for (const Side side : {new_side, base_side})
                roots[graph.nodes[node].function][side] += weights[node][side];

    // A root with a twentieth of its share in the other recording is as good as absent there.
    Weights unmatched{};
    for (const auto& [function, root] : roots) {
        const auto share = [&, &root = root](Side side) {
            return double(root[side]) / double(std::max<uint64_t>(weights[0][side], 1));
        };
        if (share(new_side) > 20 * share(base_side)) unmatched[new_side] += root[new_side];
        if (share(base_side) > 20 * share(new_side)) unmatched[base_side] += root[base_side];
    }
    for (const Side side : {new_side, base_side})
        if (double(unmatched[side]) > most_unmatched_share * double(weights[0][side]))
            return fmt::format(
                "{} of the stacks of {} start where those of {} don't, and so look {}; record both "
                "with the same --call-graph, or compare their leaves in the inverted view",
                percent(unmatched[side], weights[0][side]), graph.recordings[side].name,
                graph.recordings[side == new_side ? base_side : new_side].name,
                side == new_side ? "new" : "gone");
    return std::nullopt;
}

} // namespace perfplug
