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

std::string name_of(const perfplug_thread& thread) {
    return *thread.comm ? thread.comm : "[unknown]";
}

} // namespace

ThreadGroups::ThreadGroups(Tallies tallies) {
    std::map<std::string, std::set<std::string>> names_by_pool;
    IdTable<uint8_t> is_seen;
    for (const perfplug_tally* tally : tallies) {
        const perfplug_thread& thread = *tally->thread;
        if (std::exchange(is_seen[thread.id], true)) continue;
        latest_[{thread.pid, thread.tid}] = &thread;
        names_by_pool[without_last_number(thread.comm)].insert(thread.comm);
    }
    for (const auto& [pool, names] : names_by_pool)
        if (latest_.size() > most_ungrouped_threads && names.size() >= fewest_names_in_pool)
            for (const std::string& name : names) pools_[name] = pool;
}

Thread ThreadGroups::listed(const perfplug_thread& thread) const {
    const auto latest = latest_.find({thread.pid, thread.tid});
    const bool keeps_name = thread.tid == thread.pid || latest == latest_.end();
    const perfplug_thread& named = keeps_name ? thread : *latest->second;
    return {name_of(named), group_of(named), thread.tid};
}

std::string ThreadGroups::group_of(const perfplug_thread& thread) const {
    const auto pool = pools_.find(thread.comm);
    return pool == pools_.end() ? name_of(thread) : pool->second;
}

} // namespace perfplug
