// SPDX-License-Identifier: MIT
// The parts of a graph that grow with the samples, as the columns that page/profile.js reads.
#pragma once

#include "plugins/flamegraph/graph.h"

namespace perfplug {

// The members "nodes", "tallies" and "slices" of a JSON object.
void add_packed_members(JsonWriter& json, const Graph& graph, const Host& host);

} // namespace perfplug
