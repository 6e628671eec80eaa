// SPDX-License-Identifier: MIT
// A request in the terms of perf_event_open.
#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "plugins/record/request.h"
#include "plugins/record/sampler/cpus.h"
#include "plugins/record/sampler/generic-events.h"

namespace perfplug::record {

// The request has something that only stock perf understands. what() is that, as it was given.
struct NeedsPerf : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct SamplerPlan {
    // Throws NeedsPerf, or an Error. `workload` is the process of the request's command.
    SamplerPlan(const Host& host, const Request& request, std::optional<pid_t> workload);

    bool is_cpu_wide() const { return !cpus.empty(); }

    // If it follows waits, the first is that of switches. With --wall, the clock is the only other.
    std::vector<GenericEvent> events;
    bool is_wall, follows_waits, has_default_event, may_use_bpf;
    std::optional<uint64_t> period; // of -c
    SamplingWishes wishes;
    std::optional<uint32_t> buffer_pages;
    uint16_t max_stack = 0; // 0 is the kernel's limit
    clockid_t clock = CLOCK_MONOTONIC;

    // What to record: one of these.
    std::optional<pid_t> command; // it waits before its exec
    std::vector<int32_t> processes, threads;
    std::optional<uid_t> user;
    CpuList cpus;

    std::string cgroup; // a folder; only with `cpus`
    bool inherits;

private:
    void choose_events(const Host& host);
    void choose_amounts(const Host& host);
    void choose_target(const Host& host, const Request& request);
};

struct ExistingTask {
    int32_t pid = 0, tid = 0;
    bool is_named = false; // by the user, or a thread of such a process
};

// Of a plan with whole CPUs: those of `tasks` whose waits it is about.
std::vector<ExistingTask> tasks_to_follow(const SamplerPlan& plan, std::vector<ExistingTask> tasks);

// Those that exist now and that the plan is about, process by process. With whole CPUs, that is
// all.
std::vector<ExistingTask> tasks_of(const SamplerPlan& plan);

} // namespace perfplug::record
