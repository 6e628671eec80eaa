// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/plan.h"

#include <absl/strings/ascii.h>
#include <mntent.h>
#include <pwd.h>

#include <filesystem>
#include <set>

#include "common/base/handle.h"
#include "common/base/text.h"
#include "common/perf-data/off-cpu-event.h"
#include "common/perf-data/wall-time.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

[[noreturn]] void leave_to_perf(std::string_view option, std::string_view value = "") {
    throw NeedsPerf(fmt::format("{}{}{}", option, value.empty() ? "" : " ", value));
}

uint64_t period_in(std::string_view text) {
    const int64_t number = parse_number<int64_t>(trim(text)).value_or(0);
    if (number <= 0) leave_to_perf("-c", text);
    return number;
}

clockid_t clock_named(std::string_view given) {
    constexpr std::pair<std::string_view, clockid_t> clocks[] = {
        {"monotonic", CLOCK_MONOTONIC},
        {"mono", CLOCK_MONOTONIC},
        {"monotonic_raw", CLOCK_MONOTONIC_RAW},
        {"raw", CLOCK_MONOTONIC_RAW},
        {"realtime", CLOCK_REALTIME},
        {"real", CLOCK_REALTIME},
        {"boottime", CLOCK_BOOTTIME},
        {"boot", CLOCK_BOOTTIME},
        {"tai", CLOCK_TAI}};
    const std::string name = absl::AsciiStrToLower(std::string(trim(given)));
    for (const auto& [known, clock] : clocks)
        if (name == known || name == fmt::format("clock_{}", known) ||
            name == std::to_string(clock))
            return clock;
    leave_to_perf("-k", given);
}

// A number of pages, or of bytes with a unit.
uint32_t pages_in(std::string_view given) {
    constexpr std::string_view units = "BKMG";
    constexpr uint64_t most_pages = 1 << 30;
    const uint64_t page_size = sysconf(_SC_PAGESIZE);
    std::string_view digits = trim(given);
    const size_t unit =
        digits.empty() ? units.npos : units.find(absl::ascii_toupper(digits.back()));
    if (unit != units.npos) digits.remove_suffix(1);
    const uint64_t number = parse_number<uint32_t>(digits).value_or(0);
    const uint64_t pages =
        unit == units.npos ? number : ((number << 10 * unit) + page_size - 1) / page_size;
    if (pages == 0 || pages > most_pages) leave_to_perf("-m", given);
    return std::bit_ceil(pages);
}

uid_t user_named(const char* name) {
    if (const passwd* user = getpwnam(name)) return user->pw_uid;
    if (const auto id = parse_number<uid_t>(name)) return *id;
    fail_usage("-u {}: there is no such user; give a name or a number", name);
}

// The controller is in the unified hierarchy, unless an old one has it.
std::string folder_of_cgroup(const std::string& name) {
    if (name.find(',') != std::string::npos) leave_to_perf("-G", name);
    std::string root;
    const Handle<FILE, endmntent> mounts(setmntent("/proc/mounts", "re"));
    while (const mntent* mount = mounts ? getmntent(mounts.get()) : nullptr) {
        const std::string_view type = mount->mnt_type;
        if ((type == "cgroup2" && root.empty()) ||
            (type == "cgroup" && hasmntopt(mount, "perf_event")))
            root = mount->mnt_dir;
    }
    if (root.empty()) fail("-G {}: no cgroup file system is mounted; mount cgroup2", name);
    std::string folder = name.starts_with(root + '/') ? name : root + '/' + name;
    if (!is_folder(folder))
        fail("-G {}: there is no {}; /proc/PID/cgroup names a process's control group", name,
             folder);
    return folder;
}

CpuList cpus_named(const char* list) {
    CpuList named = parse_cpu_list(list);
    const CpuList online = online_cpus();
    if (named.empty() || !std::ranges::includes(online, named))
        fail_usage("-C {}: give online CPUs, such as {} or {}-{}", list, online.back(),
                   online.front(), online.back());
    return named;
}

std::vector<int32_t> processes_of(uid_t user) {
    std::vector<int32_t> pids = ids_in("/proc");
    std::erase_if(pids, [&](int32_t pid) {
        return uid_t(status_number(pid, "Uid")) != user || pid == getpid() ||
               status_number(pid, "PPid") == getpid();
    });
    return pids;
}

// The list has one name in the unified hierarchy, and another in an old one.
void add_threads_of_cgroup(const std::filesystem::path& folder, std::set<int32_t>& tids) {
    const std::string list =
        text_of_file(folder / "cgroup.threads") + text_of_file(folder / "tasks");
    for (const std::string_view line : split(list, '\n'))
        tids.insert(parse_number<int32_t>(line).value_or(0));
    std::error_code is_gone;
    for (std::filesystem::directory_iterator entry(folder, is_gone), end; entry != end;
         entry.increment(is_gone))
        if (entry->is_directory(is_gone)) add_threads_of_cgroup(entry->path(), tids);
}

} // namespace

SamplerPlan::SamplerPlan(const Host& host, const Request& request, std::optional<pid_t> workload)
    : is_wall(request.is_wall),
      follows_waits(request.follows_waits),
      has_default_event(request.events.empty() && !follows_waits),
      may_use_bpf(!host.flag("no-bpf")),
      wishes(request.wishes),
      inherits(request.inherits) {
    if (const char* word = host.option("perf-option")) leave_to_perf("--perf-option", word);
    if (request.keeps_data_maps) leave_to_perf("-d");
    choose_events(host);
    choose_amounts(host);
    if (const char* name = host.option("clockid")) clock = clock_named(name);
    choose_target(host, request);
    if (request.targets.empty()) command = workload;
}

void SamplerPlan::choose_events(const Host& host) {
    if (follows_waits)
        events.push_back({.name = std::string(is_wall ? wall_event_name : off_cpu_event_name),
                          .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                          .is_kernel_only = true});
    if (is_wall) events.push_back(GenericEvent().as("cpu-clock"));
    if (has_default_event) events.push_back(GenericEvent().as("cycles"));
    for (const std::string_view list : host.options("event")) {
        if (split(list, ',').empty()) fail_usage("-e needs an event, such as cpu-clock");
        for (const std::string_view name : split(list, ',')) {
            const std::optional<GenericEvent> event = generic_event(name);
            if (!event) leave_to_perf("-e", list);
            events.push_back(*event);
        }
    }
}

void SamplerPlan::choose_amounts(const Host& host) {
    if (host.flag("freq") && host.flag("count"))
        fail_usage("-F and -c both say how often to sample; give one of them");
    if (const char* rate = host.option("freq");
        rate && trim(rate) != "max" && !parse_number<uint32_t>(trim(rate)).value_or(0))
        fail_usage("-F {}: give a number of samples a second, such as 999, or max", rate);
    if (const char* count = host.option("count")) period = period_in(count);
    if (const char* size = host.option("mmap-pages")) buffer_pages = pages_in(size);

    const char* mode = host.option("call-graph");
    if (!mode) return;
    const std::vector<std::string_view> parts = split(mode, ',');
    if (parts.empty() || parts.size() > 2 || (parts[0] != "fp" && parts[0] != "dwarf"))
        leave_to_perf("--call-graph", mode);
    if (parts.size() == 1) return;
    const uint32_t amount = parse_number<uint16_t>(parts[1]).value_or(0);
    if (amount == 0 || amount > full_dump) leave_to_perf("--call-graph", mode);
    if (parts[0] == "fp")
        max_stack = amount;
    else
        wishes.dump_size = amount + -amount % word_size;
}

// As in perf, processes come before a user, and that before CPUs.
void SamplerPlan::choose_target(const Host& host, const Request& request) {
    processes = request.processes;
    threads = request.threads;
    if (!processes.empty() || !threads.empty()) {
        if (host.flag("cgroup")) fail_usage("-G can't be given with -p or -t; choose one");
        wishes.is_system_wide = false;
    } else if (const char* name = host.option("uid")) {
        user = user_named(name);
    } else if (!request.targets.empty()) {
        cpus = host.flag("cpu") ? cpus_named(host.option("cpu")) : online_cpus();
        if (host.flag("cgroup")) cgroup = folder_of_cgroup(host.option("cgroup"));
    }
}

// A thread that sleeps belongs to no CPU.
std::vector<ExistingTask> tasks_to_follow(const SamplerPlan& plan,
                                          std::vector<ExistingTask> tasks) {
    if (plan.cpus != online_cpus()) return {};
    if (plan.cgroup.empty()) return tasks;
    std::set<int32_t> members;
    add_threads_of_cgroup(plan.cgroup, members);
    std::erase_if(tasks, [&](const ExistingTask& task) { return !members.contains(task.tid); });
    return tasks;
}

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
