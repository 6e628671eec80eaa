// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/open-events.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <set>

namespace perfplug::record {
namespace {

constexpr pid_t ourselves = 0, every_task = -1;
constexpr Refusal of_dummy{.what = Refusal::Of::dummy_event};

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
OpenEvents::OpenEvents(const SamplerPlan& plan, const SamplerSettings& settings, BpfCopier* copier)
    : plan_(plan),
      settings_(settings),
      copier_(copier),
      tracer_(copier ? copier->wait_tracer() : nullptr) {
    const CpuList online = online_cpus(), &sampled = plan.is_cpu_wide() ? plan.cpus : online;
    try_on_ourselves(sampled);
    for (const Channel channel : all_channels)
        add_buffers(channel, channel == Channel::samples ? sampled : online);
    if (tracer_) open_outputs();
    plan.is_cpu_wide() ? open_cpus() : open_tasks();
}

// This tells what the machine refuses from what one task does. Kinds of core come in runs.
void OpenEvents::try_on_ourselves(const CpuList& cpus) const {
    const FileDescriptor side_band =
        open_event(settings_.side_band_attr(), ourselves, cpus.front(), 0, of_dummy);
    for (size_t event = 0; event < plan_.events.size(); ++event)
        for (const uint32_t cpu : {cpus.front(), cpus.back()})
            open_event(settings_.event_attr(event, cpu), ourselves, cpu, 0, {.event = event});
}

// The buffer's owner is an event of our own task. One of a task that has exited would make poll()
// return at once, for ever.
void OpenEvents::add_buffers(Channel channel, const CpuList& cpus) {
    const uint32_t pages = settings_.pages_for(channel);
    if (pages == 0) return;
    for (const uint32_t cpu : cpus) {
        FileDescriptor owner =
            open_event(settings_.buffer_attr(pages), ourselves, cpu, 0, of_dummy);
        if (!buffers(channel).emplace_back(std::move(owner), pages, cpu).ring.is_mapped())
            throw Refusal{errno, Refusal::Of::buffer};
    }
}

int OpenEvents::open_into(Channel channel, const Buffer& buffer, perf_event_attr attr, pid_t target,
                          unsigned long flags, Refusal refusal, std::optional<wait_output> output) {
    if (!plan_.is_cpu_wide()) refusal.tid = target;
    FileDescriptor event = open_event(attr, target, buffer.cpu, flags, refusal);
    uint64_t id = 0;
    if (ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, buffer.ring.descriptor()) != 0 ||
        ioctl(event.get(), PERF_EVENT_IOC_ID, &id) != 0)
        fail("cannot direct an event to its buffer: {}", std::strerror(errno));
    origins_[id] = {uint32_t(refusal.event), task_count_, output};
    std::vector<Opened>& opened = events_[size_t(channel)];
    opened.push_back({std::move(event), uint32_t(refusal.event), has_latecomers_});
    return opened.back().event.get();
}

// These count nothing, and sample only when our programs ask. A waker may be any task.
void OpenEvents::open_outputs() {
    for (const Buffer& buffer : buffers(Channel::samples))
        for (const wait_output kind : {OUTPUT_LEAVING, OUTPUT_WAKER, OUTPUT_STRANGER})
            tracer_->set_output(buffer.cpu, kind,
                                open_into(Channel::samples, buffer, settings_.output_attr(kind),
                                          every_task, 0, {}, kind));
}

void OpenEvents::open_all(pid_t side_band_target, pid_t target, unsigned long flags) {
    ++task_count_;
    for (const Buffer& buffer : buffers(Channel::side_band))
        open_into(Channel::side_band, buffer, settings_.side_band_attr(), side_band_target, 0,
                  of_dummy);
    for (const Buffer& buffer : buffers(Channel::switches))
        open_into(Channel::switches, buffer, settings_.switches_attr(), target, flags, of_dummy);
    for (size_t index = 0; index < plan_.events.size(); ++index) {
        const bool is_switch = plan_.follows_waits && index == 0, is_trigger = is_switch && tracer_;
        if (is_switch && !settings_.samples_switches()) continue;
        for (const Buffer& buffer : buffers(Channel::samples)) {
            const int event = open_into(
                Channel::samples, buffer,
                is_trigger ? settings_.trigger_attr() : settings_.event_attr(index, buffer.cpu),
                target, flags, {.event = index});
            if (is_trigger)
                tracer_->attach(event);
            else if (copier_)
                copier_->attach(event);
        }
    }
}

// A process may join a control group after it has mapped its code, so the side band is of all.
void OpenEvents::open_cpus() {
    if (plan_.cgroup.empty()) return open_all(every_task, every_task, 0);
    const FileDescriptor folder(open(plan_.cgroup.c_str(), O_RDONLY | O_CLOEXEC));
    if (!folder) fail("cannot open {}: {}; run as root", plan_.cgroup, std::strerror(errno));
    open_all(every_task, folder.get(), PERF_FLAG_PID_CGROUP);
}

// A main thread that has exited is listed until all the others have too.
bool OpenEvents::open_task(const ExistingTask& task) try {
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
        for (const ExistingTask& task : tasks_of(plan_)) {
            if (!tried.insert(task.tid).second) continue;
            has_latecomers_ = look > 0;
            opened += open_task(task);
        }
        if (tried.size() == known) break;
    }
    if (opened > 0) return;
    if (!forbidden_.empty()) throw Refusal{.error = EACCES, .tid = forbidden_.front().tid};
    fail("there is no such process{}; `ps` lists those that run",
         plan_.user ? " of that user" : "");
}

void OpenEvents::control(Channel channel, int request) const {
    for (const Opened& opened : events_[size_t(channel)]) ioctl(opened.event.get(), request, 0);
}

void OpenEvents::enable() const {
    for (const Channel channel : all_channels) control(channel, PERF_EVENT_IOC_ENABLE);
}

void OpenEvents::disable() const {
    for (const Channel channel : {Channel::samples, Channel::switches, Channel::side_band})
        control(channel, PERF_EVENT_IOC_DISABLE);
}

void OpenEvents::enable_switches(bool is_wanted) const {
    control(Channel::switches, is_wanted ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
}

void OpenEvents::enable_switch_samples(bool is_wanted) const {
    for (const Opened& opened : events_[size_t(Channel::samples)])
        if (opened.index == 0)
            ioctl(opened.event.get(), is_wanted ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
                  0);
}

// The kernel doesn't wait for an interrupt that is just running the program.
void OpenEvents::detach_copier() const {
    control(Channel::samples, PERF_EVENT_IOC_DISABLE);
    copier_->detach();
    control(Channel::samples, PERF_EVENT_IOC_ENABLE);
}

OpenEvents::Origin OpenEvents::origin_of(uint64_t id) const {
    const auto found = origins_.find(id);
    return found == origins_.end() ? Origin() : found->second;
}

// An event's values include those of all that inherited it.
OpenEvents::Totals OpenEvents::totals(Channel channel) const {
    Totals totals;
    for (const Opened& opened : events_[size_t(channel)]) {
        struct {
            uint64_t count, time_running, lost;
        } values{};
        if (read(opened.event.get(), &values, sizeof values) < 0 || opened.may_repeat_another)
            continue;
        totals.lost += values.lost;
        totals.nanoseconds_on_cpu += values.time_running;
    }
    return totals;
}

} // namespace perfplug::record
