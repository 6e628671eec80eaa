// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "common/profile/cost.h"
#include "plugins/flamegraph/graph.h"

namespace perfplug {

// The names under which the page lists threads.
class ThreadGroups {
public:
    // Each keeps its own.
    ThreadGroups() = default;
    explicit ThreadGroups(Tallies tallies);

    // A thread starts with its creator's name, and has one lane under its last. A main thread's
    // names are those of programs, and stay apart.
    Thread listed(const perfplug_thread& thread) const;
    // Where threads are many, a pool's names differ only in their last number, and would cut its
    // graph into slivers. This gives "worker-*" for "worker-17".
    std::string group_of(const perfplug_thread& thread) const;

private:
    std::map<std::pair<int32_t, int32_t>, const perfplug_thread*> latest_; // by pid and tid
    std::map<std::string, std::string> pools_;                             // by name
};

} // namespace perfplug
