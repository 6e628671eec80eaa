// SPDX-License-Identifier: MIT
// A diff matches stacks from their roots, where two ways of recording one program disagree: an
// unwinder reaches _start, and frame pointers end somewhere in libc.
#pragma once

#include "plugins/flamegraph/graph.h"

namespace perfplug {

// Makes roots of the functions that the recordings reach through different start-up code. Both
// return what to tell the user, if anything.
std::optional<std::string> drop_differing_roots(Graph& graph);
std::optional<std::string> describe_unmatched_roots(const Graph& graph);

} // namespace perfplug
