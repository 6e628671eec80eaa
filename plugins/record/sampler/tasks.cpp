// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/tasks.h"

#include <set>

#include "common/base/text.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

std::vector<int32_t> processes_of(uid_t user) {
    std::vector<int32_t> pids = ids_in("/proc");
    std::erase_if(pids, [&](int32_t pid) {
        return uid_t(status_number(pid, "Uid")) != user || pid == getpid() ||
               status_number(pid, "PPid") == getpid();
    });
    return pids;
}

} // namespace

std::vector<ExistingTask> tasks_of(const SamplerPlan& plan) {
    if (plan.command) return {{*plan.command, *plan.command, true}};
    std::vector<int32_t> named;
    for (const int32_t id : plan.processes) named.push_back(status_number(id, "Tgid"));
    const std::vector<int32_t> pids = plan.is_cpu_wide() ? ids_in("/proc")
                                      : plan.user        ? processes_of(*plan.user)
                                      : plan.inherits    ? with_descendants(named)
                                                         : named;
    std::vector<ExistingTask> tasks;
    std::set<int32_t> listed;
    for (const int32_t pid : pids)
        for (const int32_t tid : ids_in(fmt::format("/proc/{}/task", pid)))
            if (listed.insert(tid).second)
                tasks.push_back({pid, tid, std::ranges::count(named, pid) > 0});
    for (const int32_t tid : plan.threads)
        if (listed.insert(tid).second) tasks.push_back({status_number(tid, "Tgid"), tid, true});
    return tasks;
}

} // namespace perfplug::record
