// SPDX-License-Identifier: MIT
#pragma once

#include "common/process/child-process.h"

namespace perfplug::record {

// Raises our own limit as far as it goes, and returns that. Children that exist keep theirs.
uint64_t raise_limit(int resource);

// The user's command. It is our child and not perf's, so that its streams, its signals and its exit
// status are untouched by perf. It waits before its exec until the events are open.
class Workload {
public:
    // If the recording goes to our standard output, the command's goes to standard error.
    Workload(const std::vector<std::string>& words, const std::vector<std::string>& environment,
             bool yields_stdout);

    ChildProcess& process() { return process_; }
    // Lets it exec. False if that failed, which it has said itself.
    bool release();

private:
    Pipe gate_;
    ChildProcess process_;
};

} // namespace perfplug::record
