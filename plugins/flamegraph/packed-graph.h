// SPDX-License-Identifier: MIT
// The parts of a graph that grow with the samples, as the columns that page/profile.js reads.
#pragma once

#include "plugins/flamegraph/graph.h"

namespace perfplug {

// Where only neighbours are alike, looking for runs is five times as fast, and packs as well.
enum class Repeats : uint8_t { anywhere, in_runs };

// Deflated, in base64.
std::string pack(std::string_view bytes, Repeats repeats = Repeats::anywhere);

// The members "nodes", "tallies" and "slices" of a JSON object.
void add_packed_members(JsonWriter& json, const Graph& graph, const Host& host);

} // namespace perfplug
