// SPDX-License-Identifier: MIT
// The options of the `perf script` that we run in, which the dlfilter interface doesn't pass on.
#pragma once

#include <string>
#include <vector>

namespace perfplug {

struct PerfOptions {
    std::string input; // empty if perf reads a pipe
    // Those that mean the same to us, such as --symfs, as words of our own command line.
    std::vector<std::string> shared;
};

PerfOptions read_perf_options();

} // namespace perfplug
