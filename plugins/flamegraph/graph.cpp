// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/graph.h"

namespace perfplug {

std::vector<Weights> node_weights(const Graph& graph) {
    std::vector<Weights> weights(graph.nodes.size());
    for (const Tally& tally : graph.tallies)
        if (tally.event == 0) weights[tally.repaired][tally.recording] += tally.weight;
    for (uint32_t node = graph.nodes.size() - 1; node > 0; --node)
        for (const Side side : {new_side, base_side})
            weights[graph.nodes[node].parent][side] += weights[node][side];
    return weights;
}

} // namespace perfplug
