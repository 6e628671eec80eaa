// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/thread-groups.h"

#include <set>
#include <utility>

#include "common/base/id-table.h"

namespace perfplug {
namespace {

// As MOST_UNGROUPED in page/lanes.js.
constexpr size_t most_ungrouped_threads = 12;
// "C1 CompilerThre" and "C2 CompilerThre" are no pool.
constexpr size_t fewest_names_in_pool = 4;

std::string without_last_number(std::string name) {
    constexpr const char* digits = "0123456789";
    const size_t end = name.find_last_of(digits) + 1; // 0 if there is none, as is `start`
    if (end == 0) return name;
    const size_t start = name.find_last_not_of(digits, end - 1) + 1;
    return name.replace(start, end - start, "*");
}

} // namespace

std::map<std::string, std::string> pools_of_threads(Tallies tallies) {
    std::map<std::string, std::set<std::string>> names_by_pool;
    std::set<int32_t> tids;
    IdTable<uint8_t> is_seen;
    for (const perfplug_tally* tally : tallies) {
        const perfplug_thread& thread = *tally->thread;
        if (std::exchange(is_seen[thread.id], true)) continue;
        tids.insert(thread.tid);
        names_by_pool[without_last_number(thread.comm)].insert(thread.comm);
    }
    std::map<std::string, std::string> pools;
    for (const auto& [pool, names] : names_by_pool)
        if (tids.size() > most_ungrouped_threads && names.size() >= fewest_names_in_pool)
            for (const std::string& name : names) pools[name] = pool;
    return pools;
}

} // namespace perfplug
