// SPDX-License-Identifier: MIT
#include "plugins/record/sleeps.h"

#include "common/perf-data/format.h"

namespace perfplug::record {
namespace {

Sleeps::Sleep ended(Sleeps::Sleep sleep, uint64_t time) {
    time = std::max(time, sleep.start + 1); // perf takes a period of 0 for none
    store(&sleep.record[sleep.layout->time], time, std::endian::native);
    store(&sleep.record[sleep.layout->period], time - sleep.start, std::endian::native);
    sleep.end = time;
    return sleep;
}

} // namespace

void Sleeps::begin(const perfplug_sample& sample, Bytes record, const SampleLayout& layout) {
    if (!layout.time || !layout.period)
        fail("--off-cpu needs the time and period of each sample; don't have perf leave them out");
    // The idle task has the id 0, and a thread that was reaped -1.
    if (sample.thread->tid <= 0 || exited_.contains(sample.thread->tid)) return;
    sleeps_[sample.thread->tid] = {
        {record.begin(), record.end()}, &layout, sample.time, sample.stack->verdict};
}

std::optional<Sleeps::Sleep> Sleeps::on_switch(const perfplug_record& record) {
    const uint16_t misc =
        record_misc(static_cast<const uint8_t*>(record.data), std::endian::native);
    // A thread that was preempted waits for a CPU, and its stack is not to blame.
    if (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) sleeps_.erase(record.tid);
    if (misc & PERF_RECORD_MISC_SWITCH_OUT) {
        // If it leaves twice, its wake-up was lost, and a later one must not stand in.
        const auto sleep = sleeps_.find(record.tid);
        if (sleep != sleeps_.end() && std::exchange(sleep->second.has_left, true))
            sleeps_.erase(sleep);
        return std::nullopt;
    }
    exited_.erase(record.tid); // it runs again, or its id has a new thread
    auto sleep = sleeps_.extract(record.tid);
    if (!sleep) return std::nullopt;
    return ended(std::move(sleep.mapped()), record.time);
}

// When whole CPUs are recorded, a thread's last switch comes after this, and is no sleep.
void Sleeps::on_exit(int32_t tid) {
    sleeps_.erase(tid);
    exited_.insert(tid);
}

std::vector<Sleeps::Sleep> Sleeps::end_all(uint64_t time) {
    std::vector<Sleep> all;
    all.reserve(sleeps_.size());
    for (auto& [tid, sleep] : sleeps_) all.push_back(ended(std::move(sleep), time));
    sleeps_.clear();
    return all;
}

} // namespace perfplug::record
