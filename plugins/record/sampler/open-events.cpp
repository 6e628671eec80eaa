// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/open-events.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <set>

namespace perfplug::record {
namespace {

constexpr pid_t ourselves = 0, every_task = -1;
constexpr Refusal of_side_band{.what = Refusal::Of::side_band};

// Throws `refusal`, with the kernel's error.
FileDescriptor open_event(perf_event_attr attr, pid_t target, uint32_t cpu, unsigned long flags,
                          Refusal refusal) {
    constexpr int no_group = -1;
    FileDescriptor event(int(
        syscall(SYS_perf_event_open, &attr, target, cpu, no_group, flags | PERF_FLAG_FD_CLOEXEC)));
    refusal.error = errno;
    if (!event) throw Refusal(refusal);
    return event;
}

} // namespace

// With -C too, a task may map its code while it runs on another CPU.
OpenEvents::OpenEvents(const SamplerPlan& plan, const SamplerSettings& settings)
    : plan_(plan), settings_(settings) {
    const CpuList online = online_cpus(), &sampled = plan.is_cpu_wide() ? plan.cpus : online;
    try_on_ourselves(sampled);
    for (const uint32_t cpu : sampled) add_buffer(sample_buffers_, settings.sample_pages(), cpu);
    for (const uint32_t cpu : online)
        add_buffer(side_band_buffers_, settings.side_band_pages(), cpu);
    plan.is_cpu_wide() ? open_cpus() : open_tasks();
}

// This tells what the machine refuses from what one task does. Kinds of core come in runs.
void OpenEvents::try_on_ourselves(const CpuList& cpus) const {
    const FileDescriptor side_band =
        open_event(settings_.side_band_attr(), ourselves, cpus.front(), 0, of_side_band);
    for (size_t event = 0; event < plan_.events.size(); ++event)
        for (const uint32_t cpu : {cpus.front(), cpus.back()})
            open_event(settings_.event_attr(event, cpu), ourselves, cpu, 0, {.event = event});
}

// The buffer's owner is an event of our own task. One of a task that has exited would make poll()
// return at once, for ever.
void OpenEvents::add_buffer(std::deque<Buffer>& buffers, uint32_t pages, uint32_t cpu) const {
    FileDescriptor owner =
        open_event(settings_.buffer_attr(pages), ourselves, cpu, 0, of_side_band);
    if (!buffers.emplace_back(std::move(owner), pages, cpu).ring.is_mapped())
        throw Refusal{errno, Refusal::Of::buffer};
}

FileDescriptor OpenEvents::open_into(const Buffer& buffer, perf_event_attr attr, pid_t target,
                                     unsigned long flags, Refusal refusal) {
    if (!plan_.is_cpu_wide()) refusal.tid = target;
    FileDescriptor event = open_event(attr, target, buffer.cpu, flags, refusal);
    uint64_t id = 0;
    if (ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, buffer.ring.descriptor()) != 0 ||
        ioctl(event.get(), PERF_EVENT_IOC_ID, &id) != 0)
        fail("cannot direct an event to its buffer: {}", std::strerror(errno));
    origins_[id] = {uint32_t(refusal.event), task_count_};
    return event;
}

void OpenEvents::open_all(pid_t side_band_target, pid_t target, unsigned long flags) {
    ++task_count_;
    const perf_event_attr side_band = settings_.side_band_attr();
    for (const Buffer& buffer : side_band_buffers_)
        side_band_.push_back(open_into(buffer, side_band, side_band_target, 0, of_side_band));
    for (size_t event = 0; event < plan_.events.size(); ++event)
        for (const Buffer& buffer : sample_buffers_)
            sampling_.push_back(open_into(buffer, settings_.event_attr(event, buffer.cpu), target,
                                          flags, {.event = event}));
}

// A process may join a control group after it has mapped its code, so the side band is of all.
void OpenEvents::open_cpus() {
    if (plan_.cgroup.empty()) return open_all(every_task, every_task, 0);
    const FileDescriptor folder(open(plan_.cgroup.c_str(), O_RDONLY | O_CLOEXEC));
    if (!folder) fail("cannot open {}: {}; run as root", plan_.cgroup, std::strerror(errno));
    open_all(every_task, folder.get(), PERF_FLAG_PID_CGROUP);
}

// A main thread that has exited is listed until all the others have too.
bool OpenEvents::open_task(const Task& task) try {
    open_all(task.tid, task.tid, 0);
    return true;
} catch (const Refusal& refusal) {
    const bool is_forbidden = refusal.error == EACCES || refusal.error == EPERM;
    if (is_forbidden && !task.is_named)
        forbidden_.push_back(task);
    else if (refusal.error != ESRCH)
        throw;
    return false;
}

// A thread that starts meanwhile inherits nothing, unless its parent was done already. So we look
// again, until there is no new one.
void OpenEvents::open_tasks() {
    constexpr int most_looks = 8;
    std::set<int32_t> tried;
    size_t opened = 0;
    for (int look = 0; look < most_looks; ++look) {
        const size_t known = tried.size();
        for (const Task& task : tasks_of(plan_))
            if (tried.insert(task.tid).second) opened += open_task(task);
        if (tried.size() == known) break;
        has_latecomers_ = look > 0;
    }
    if (opened > 0) return;
    if (!forbidden_.empty()) throw Refusal{.error = EACCES, .tid = forbidden_.front().tid};
    fail("there is no such process{}; `ps` lists those that run",
         plan_.user ? " of that user" : "");
}

void OpenEvents::enable() const {
    for (const auto* events : {&side_band_, &sampling_})
        for (const FileDescriptor& event : *events) ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
}

void OpenEvents::disable() const {
    for (const auto* events : {&sampling_, &side_band_})
        for (const FileDescriptor& event : *events) ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
}

OpenEvents::Origin OpenEvents::origin_of(uint64_t id) const {
    const auto found = origins_.find(id);
    return found == origins_.end() ? Origin() : found->second;
}

uint64_t OpenEvents::lost_samples() const {
    uint64_t total = 0;
    for (const FileDescriptor& event : sampling_) {
        struct {
            uint64_t count, lost;
        } values{};
        if (read(event.get(), &values, sizeof values) == sizeof values) total += values.lost;
    }
    return total;
}

} // namespace perfplug::record
