// SPDX-License-Identifier: MIT
#include "plugins/record/source.h"

#include <fmt/format.h>

#include <csignal>

#include "common/perf-data/off-cpu-event.h"
#include "plugins/record/perf-process.h"
#include "plugins/record/proc-files.h"
#include "plugins/record/remedies.h"
#include "plugins/record/sampler/cpus.h"
#include "plugins/record/sampler/sampler.h"
#include "plugins/record/stop-signals.h"

namespace perfplug::record {
namespace {

// Why perf would not start. It has one exit status for all, so its words have to tell.
enum class Complaint : uint8_t { locked_memory, permission, build_ids, other };

Complaint complaint_in(std::string_view messages) {
    const auto has = [&](std::string_view words) { return messages.find(words) != messages.npos; };
    if (has("error mapping pages") || has("failed to mmap")) return Complaint::locked_memory;
    if (has("perf_event_paranoid setting") || has("No permission to enable") ||
        has("Permission denied") || has("Operation not permitted"))
        return has("tracing") ? Complaint::other : Complaint::permission;
    return has("build id in mmap") || has("buildid-mmap") ? Complaint::build_ids : Complaint::other;
}

// perf would leave out the children that exist already, and give up at one that is not ours.
std::vector<int32_t> processes_with_children(const Request& request) {
    if (request.processes.empty() || !request.inherits) return request.processes;
    std::vector<int32_t> pids = with_descendants(request.processes);
    pids.erase(std::remove_if(pids.begin() + ptrdiff_t(request.processes.size()), pids.end(),
                              [](int32_t pid) { return has_exited(pid) || kill(pid, 0) != 0; }),
               pids.end());
    return pids;
}

// One way to run perf. It begins with the best, and gives up what the machine refuses. With two
// kinds of core, perf would record `cycles` as two events, each with a part of the profile.
class PerfSettings {
public:
    PerfSettings(const Request& request, std::optional<pid_t> workload)
        : request_(request),
          workload_(workload),
          uses_counters_(request.events.empty() && !request.follows_waits &&
                         hybrid_pmu_types().empty()) {}

    WordList words(std::span<const int32_t> processes) const;
    // False if there is nothing left to give up.
    bool concede(Complaint complaint);
    void tell_concessions(const Host& host) const;

private:
    Sampling sampling() const { return choose_sampling(limits_, request_.wishes); }

    const Request& request_;
    std::optional<pid_t> workload_;
    MachineLimits limits_ = limits_of_this_machine();
    bool uses_counters_, asks_for_build_ids_ = true, is_user_only_ = false;
};

WordList PerfSettings::words(std::span<const int32_t> processes) const {
    const Sampling chosen = sampling();
    const SamplingWishes& wishes = request_.wishes;
    WordList words = {"perf", "record"};
    const auto add = [&](const WordList& more) {
        words.insert(words.end(), more.begin(), more.end());
    };
    // Threads switch in the kernel. Without the `k`, a perf that may not look there would quietly
    // record nothing.
    if (request_.follows_waits)
        add({"-e", fmt::format("context-switches/period=1,name={}/k", off_cpu_event_name),
             "--period", "--switch-events"});
    else if (request_.events.empty())
        add({"-e", uses_counters_ ? "cycles" : "cpu-clock"});
    add(request_.events);
    if (request_.follows_waits && !request_.names_clock) add({"-k", "monotonic"});
    if (!wishes.rate) add({"-F", std::to_string(chosen.rate)});
    if (!wishes.dump_size) add({"--call-graph", fmt::format("dwarf,{}", chosen.dump_size)});
    if (!wishes.sizes_buffers) add({"-m", std::to_string(chosen.buffer_pages)});
    if (is_user_only_) add({"--all-user", "--user-callchains"});
    if (asks_for_build_ids_) add({"--buildid-mmap"});
    // perf takes up to a second to stop the thread that watches for BPF programs.
    if (!wishes.is_system_wide) add({"--no-bpf-event"});
    add(request_.passed_on);
    add(request_.targets);
    if (!processes.empty())
        std::ranges::find(words.end() - ptrdiff_t(request_.targets.size()), words.end(), "-p")[1] =
            fmt::to_string(fmt::join(processes, ","));
    if (request_.targets.empty() && workload_) add({"-p", std::to_string(*workload_)});
    return words;
}

bool PerfSettings::concede(Complaint complaint) {
    if (complaint == Complaint::locked_memory) return shrink_buffers(limits_, request_.wishes);
    if (complaint == Complaint::build_ids) return std::exchange(asks_for_build_ids_, false);
    if (complaint == Complaint::permission && !request_.follows_waits && !is_user_only_)
        return is_user_only_ = true;
    return std::exchange(uses_counters_, false);
}

void PerfSettings::tell_concessions(const Host& host) const {
    tell_if_cramped(host, limits_, sampling());
    if (is_user_only_) host.say(PERFPLUG_NOTE, "{}", kernel_is_left_out);
}

Privilege privilege_for(const Request& request) {
    if (request.wishes.is_system_wide || std::ranges::count(request.targets, "-C"))
        return Privilege::whole_cpus;
    return request.follows_waits ? Privilege::kernel : Privilege::own_tasks;
}

[[noreturn]] void fail_to_start(const PerfProcess& perf, const Request& request) {
    switch (complaint_in(perf.messages())) {
    case Complaint::locked_memory:
        fail(
            "perf may not lock the memory for its buffers; {}, end your other recordings, or "
            "give a smaller -m",
            locked_memory_remedy);
    case Complaint::permission: throw Error(explain_lack_of_permission(privilege_for(request), 0));
    default: fail("{}; nothing was recorded, and -v shows perf's options", perf.describe_end());
    }
}

// With the best settings that the machine allows.
std::unique_ptr<PerfProcess> start_perf(const Host& host, const Request& request,
                                        std::optional<pid_t> workload) {
    const std::vector<int32_t> processes = processes_with_children(request);
    for (PerfSettings settings(request, workload);;) {
        auto perf = std::make_unique<PerfProcess>(settings.words(processes),
                                                  request.follows_waits && !request.names_clock);
        host.say(PERFPLUG_DEBUG, "running {}", shell_words(perf->words()));
        if (perf->wait_for_data()) {
            settings.tell_concessions(host);
            perf->attached.insert(processes.begin(), processes.end());
            perf->attached.insert(request.threads.begin(), request.threads.end());
            return perf;
        }
        if (StopSignals::has_come()) fail("interrupted; nothing was recorded");
        host.say(PERFPLUG_DEBUG, "perf said: {}", perf->messages());
        if (!settings.concede(complaint_in(perf->messages()))) fail_to_start(*perf, request);
    }
}

} // namespace

std::unique_ptr<Source> start_source(const Host& host, const Request& request,
                                     std::optional<pid_t> workload, FrameExchange& exchange) {
    for (const int32_t pid : request.attached())
        if (has_exited(pid)) fail("cannot record {}: there is no such process", pid);
    try {
        return std::make_unique<Sampler>(host, SamplerPlan(host, request, workload),
                                         request.targets, exchange);
    } catch (const NeedsPerf& option) {
        if (request.is_wall)
            fail_usage(
                "--wall needs perfplug's own sampler, which doesn't know `{}`; leave that out",
                option.what());
        if (request.follows_waits && request.file_duration)
            fail_usage(
                "only perf could know `{}`, and it can't carry sleeps from one file of "
                "--switch-output to the next; leave one of them out",
                option.what());
        if (find_program("perf").empty())
            fail(
                "only perf could know `{}`, and there is none in $PATH; correct that, or install "
                "perf: the package is linux-perf on Debian, linux-tools-generic on Ubuntu, and "
                "perf on most others",
                option.what());
        host.say(PERFPLUG_DEBUG, "recording through perf, because of {}", option.what());
    }
    return start_perf(host, request, workload);
}

} // namespace perfplug::record
