// SPDX-License-Identifier: MIT
#include "plugins/record/wall/wall-ledger.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/perf-data/wall-time.h"

namespace perfplug::record {
namespace {

// In nanoseconds. Another's stack never stands in for a long absence, nor when it is old. Pooled
// time is reported soon, but waits longer if no stack has come for it yet.
constexpr uint64_t long_absence = 100'000'000, oldest_model = 5'000'000'000;
constexpr uint64_t time_in_pool = 30'000'000, time_without_model = 250'000'000;

// Stacks are chosen whatever the length, so only lengths that differ little may share them.
constexpr unsigned pools_an_octave = 4;

unsigned pool_number(uint64_t length) {
    constexpr uint64_t shortest = 2000;
    const unsigned bits = std::bit_width(length = std::max(length, shortest));
    return bits * pools_an_octave + (length >> (bits - 3)) % pools_an_octave;
}

} // namespace

// The idle task has the id 0, and a reaped one -1. On whole CPUs, switches go on after the exit.
WallLedger::Thread* WallLedger::thread_of(const Occasion& when) {
    if (const auto known = threads_.find(when.tid); known != threads_.end()) return &known->second;
    if (when.tid <= 0 || exited_.contains(when.tid) || exited_earlier_.contains(when.tid))
        return nullptr;
    return &(threads_[when.tid] = {.since = when, .absence = {.start = when.time}});
}

void WallLedger::report(const Thread& thread, uint64_t length, perfplug_state state,
                        const Held& stack, const Held& waker) const {
    if (length) report_({thread.since, length, state, stack.get(), waker.get()});
}

// If it was not known to run, its switch was lost.
void WallLedger::run_until(Thread& thread, const Occasion& when) {
    const uint64_t length = when.time - std::min(when.time, thread.since.time);
    thread.since = {when.pid, when.tid, thread.since.time + length, when.cpu};
    if (thread.phase == Phase::running || thread.phase == Phase::unknown)
        thread.running_time_owed += length;
    else
        report(thread, length, PERFPLUG_NO_STATE);
    thread.phase = Phase::running;
}

// A thread that seems to run has left its CPU unseen.
void WallLedger::report_wait_without_stack(Thread& thread, uint64_t time) const {
    time = std::max(time, thread.since.time);
    const uint64_t length = time - std::exchange(thread.since.time, time);
    report(thread, length, thread.phase == Phase::queued ? PERFPLUG_RUNNABLE : PERFPLUG_NO_STATE);
}

// False if it is too short to be reported without a stack.
bool WallLedger::report_absence(Thread& thread, uint64_t time) {
    const Absence& absence = thread.absence;
    time = std::max(time, thread.since.time);
    if (!absence.stack && time - absence.start < long_absence) return false;
    const uint64_t length = time - std::exchange(thread.since.time, time);
    if (thread.phase == Phase::woken)
        report(thread, length, PERFPLUG_RUNNABLE, absence.stack);
    else if (thread.phase == Phase::preempted && !absence.stack)
        report(thread, length, PERFPLUG_RUNNABLE, thread.latest_cpu_stack);
    else
        report(thread, length, absence.state, absence.stack, absence.waker);
    return true;
}

bool WallLedger::may_stand_in(const Thread& thread, const Held& stack, uint64_t time) const {
    const auto mapped = mapped_at_.find(thread.since.pid);
    return stack && stack->time + oldest_model >= time &&
           (mapped == mapped_at_.end() || stack->time >= mapped->second);
}

const WallLedger::Pool* WallLedger::nearest_with_model(const Thread& thread, const Pools& pools,
                                                       unsigned number, uint64_t time) const {
    for (unsigned distance = 0; distance <= 2 * pools_an_octave; ++distance)
        for (const unsigned other : {number + distance, number - distance})
            if (const auto pool = pools.find(other);
                pool != pools.end() && may_stand_in(thread, pool->second.model.stack, time))
                return &pool->second;
    return nullptr;
}

void WallLedger::pay(const Thread& thread, Pool& pool, const Pool& lender, uint64_t time) const {
    const Absence& model = lender.model;
    const Occasion end{thread.since.pid, thread.since.tid, time, thread.since.cpu};
    const uint64_t all = std::exchange(pool.time, 0);
    const auto before_waking = std::min(all, uint64_t(double(all) * lender.share_before_waking));
    if (before_waking)
        report_({end, before_waking, model.state, model.stack.get(), model.waker.get()});
    if (all > before_waking)
        report_({end, all - before_waking, PERFPLUG_RUNNABLE, model.stack.get()});
}

// False if some time is left. Without stacks at switches, a thread is preempted where it last ran.
bool WallLedger::pay_all(Thread& thread, uint64_t time, bool awaits_models) const {
    const Held& latest = thread.latest_cpu_stack;
    const Pool asleep,
        preempted{.model = {.stack = may_stand_in(thread, latest, time) ? latest : nullptr,
                            .state = PERFPLUG_RUNNABLE}};
    bool is_paid = true;
    for (const auto& [pools, last_resort] :
         {std::pair(&thread.sleeps, &asleep), std::pair(&thread.preemptions, &preempted)}) {
        for (auto& [number, pool] : *pools) {
            if (!pool.time) continue;
            const Pool* lender = nearest_with_model(thread, *pools, number, time);
            if (!lender && !last_resort->model.stack && awaits_models)
                is_paid = false;
            else
                pay(thread, pool, lender ? *lender : *last_resort, time);
        }
        std::erase_if(*pools, [&](const auto& entry) {
            return !entry.second.time && !may_stand_in(thread, entry.second.model.stack, time);
        });
    }
    return is_paid;
}

void WallLedger::list(Thread& thread) {
    if (thread.listed_at) return;
    thread.listed_at = thread.since.time;
    listed_.push_back(thread.since.tid);
}

void WallLedger::end_absence(Thread& thread, uint64_t time) {
    time = std::max(time, thread.since.time);
    const uint64_t left = time - thread.since.time, length = time - thread.absence.start;
    const bool is_reported = report_absence(thread, time);
    thread.since.time = time;
    Absence absence = std::exchange(thread.absence, {});
    if (length >= long_absence) return;

    Pools& pools = absence.state == PERFPLUG_RUNNABLE ? thread.preemptions : thread.sleeps;
    Pool& pool = pools[pool_number(length)];
    if (!is_reported) {
        pool.time += left;
        return list(thread);
    }
    pool.share_before_waking = absence.woken_at > absence.start
                                   ? double(absence.woken_at - absence.start) / double(length)
                                   : 1;
    pool.model = std::move(absence);
    pay(thread, pool, pool, time);
}

// The next sample of a thread that has gone quiet may be far off, and can't stand for much.
void WallLedger::sweep(uint64_t time) {
    std::erase_if(listed_, [&](int32_t tid) {
        const auto found = threads_.find(tid);
        if (found == threads_.end() || !found->second.listed_at) return true;
        Thread& thread = found->second;
        if (time < thread.listed_at + time_in_pool) return false;
        const bool is_quiet = time >= thread.since.time + time_in_pool;
        if (is_quiet && thread.phase != Phase::running && thread.running_time_owed > 2 * interval_)
            report_({{thread.since.pid, tid, time},
                     std::exchange(thread.running_time_owed, 0),
                     PERFPLUG_RUNNING});
        if (!pay_all(thread, time, !is_quiet && time < thread.listed_at + time_without_model))
            return false;
        thread.listed_at = is_quiet ? 0 : time;
        return is_quiet;
    });
}

void WallLedger::settle(Thread& thread, uint64_t time) {
    const Phase phase = thread.phase;
    const Absence absence{.state = thread.absence.state, .start = time};
    if (phase == Phase::queued) {
        report_wait_without_stack(thread, time);
    } else if (phase == Phase::running) {
        run_until(thread, {thread.since.pid, thread.since.tid, time, thread.since.cpu});
    } else {
        end_absence(thread, time);
        thread.absence = absence;
    }
    if (phase == Phase::woken) thread.phase = Phase::queued;
    report(thread, std::exchange(thread.running_time_owed, 0), PERFPLUG_RUNNING);
    pay_all(thread, thread.since.time, false);
    thread.sleeps.clear();
    thread.preemptions.clear();
    thread.leaving_stack = thread.latest_cpu_stack = nullptr;
}

void WallLedger::on_present(const Occasion& when, bool is_runnable) {
    Thread* thread = thread_of(when);
    if (thread && thread->phase == Phase::unknown && is_runnable)
        thread->absence.state = PERFPLUG_RUNNABLE;
}

void WallLedger::on_fork(const Occasion& child, int32_t parent_tid) {
    exited_.erase(child.tid);
    exited_earlier_.erase(child.tid);
    if (threads_.contains(parent_tid))
        threads_[child.tid] = {.since = child,
                               .phase = Phase::queued,
                               .absence = {.state = PERFPLUG_RUNNABLE, .start = child.time}};
}

// Stacks mean nothing in the new program. A thread that was not the main one takes its id.
void WallLedger::on_exec(const Occasion& when, bool is_recorded) {
    const bool has_changed_id = exited_.erase(when.tid) + exited_earlier_.erase(when.tid);
    for (auto other = threads_.begin(); has_changed_id && other != threads_.end(); ++other)
        if (other->second.since.pid == when.pid && other->second.phase == Phase::running) {
            on_exit({when.pid, other->first, when.time, when.cpu});
            break;
        }
    if (Thread* thread = is_recorded || threads_.contains(when.tid) ? thread_of(when) : nullptr) {
        run_until(*thread, when);
        settle(*thread, when.time);
    }
}

void WallLedger::on_exit(const Occasion& when) {
    constexpr size_t most_remembered = 16384;
    if (auto thread = threads_.extract(when.tid)) {
        run_until(thread.mapped(), when);
        settle(thread.mapped(), when.time);
    }
    if (when.pid == when.tid) mapped_at_.erase(when.pid);
    if (exited_.size() == most_remembered) exited_earlier_ = std::exchange(exited_, {});
    exited_.insert(when.tid);
}

void WallLedger::on_switch_out(const Occasion& when, bool is_preempted) {
    Thread* thread = thread_of(when);
    if (!thread) return;
    run_until(*thread, when);
    if (thread->running_time_owed > longest_owed())
        report(*thread, std::exchange(thread->running_time_owed, 0), PERFPLUG_RUNNING);
    list(*thread);
    thread->phase = is_preempted ? Phase::preempted : Phase::asleep;
    thread->absence = {.stack = std::move(thread->leaving_stack),
                       .state = is_preempted ? PERFPLUG_RUNNABLE : PERFPLUG_ASLEEP,
                       .start = thread->since.time};
    if (!is_preempted && thread->absence.stack && !thread->absence.stack->is_trusted)
        doubtful_.push_back(when.tid);
}

void WallLedger::on_switch_in(const Occasion& when) {
    Thread* thread = thread_of(when);
    if (!thread) return;
    if (thread->phase == Phase::running || thread->phase == Phase::queued)
        report_wait_without_stack(*thread, when.time);
    else
        end_absence(*thread, when.time);
    thread->phase = Phase::running;
    thread->leaving_stack = nullptr;
}

// Threads that follow each other on a CPU may share a timer, so a sample comes after an interval
// only on average. What it leaves of its allowance is kept for the next.
void WallLedger::on_cpu_sample(const Occasion& when, uint64_t interval, Held stack) {
    Thread* thread = thread_of(when);
    if (!thread) return;
    run_until(*thread, when);
    interval_ = interval;
    thread->allowance =
        samples_kernel_ ? longest_owed() : std::min(thread->allowance + interval, longest_owed());
    const uint64_t covered = std::min(thread->running_time_owed, thread->allowance);
    thread->allowance -= covered;
    if ((thread->running_time_owed -= covered) > longest_owed())
        report(*thread, std::exchange(thread->running_time_owed, 0), PERFPLUG_RUNNING);
    report(*thread, covered, PERFPLUG_RUNNING, stack);
    thread->latest_cpu_stack = std::move(stack);
}

void WallLedger::on_leaving(const Occasion& when, Held stack) {
    if (Thread* thread = thread_of(when)) thread->leaving_stack = std::move(stack);
}

void WallLedger::on_sighting(const Occasion& when, uint64_t start, perfplug_state state,
                             Held stack) {
    const auto found = threads_.find(when.tid);
    if (found == threads_.end()) return;
    Thread& thread = found->second;
    Absence& absence = thread.absence;
    const Phase expected = is_asleep(state) ? Phase::asleep : Phase::preempted;
    if ((thread.phase != expected && thread.phase != Phase::unknown) || start < absence.start)
        return;
    // One that seemed runnable may yet prove to have run.
    if (is_asleep(state)) thread.phase = Phase::asleep;
    if (absence.stack && (absence.stack->is_trusted || !stack->is_trusted)) return;
    absence.stack = std::move(stack);
    absence.state = state;
}

void WallLedger::on_waking(int32_t tid, uint64_t time, Held waker) {
    const auto found = threads_.find(tid);
    if (found == threads_.end()) return;
    Thread& thread = found->second;
    if (thread.phase != Phase::asleep && thread.phase != Phase::unknown) return;
    if (!is_asleep(thread.absence.state)) return;
    thread.absence.waker = std::move(waker);
    thread.absence.woken_at = time;
    if (report_absence(thread, time)) thread.phase = Phase::woken;
}

std::vector<Occasion> WallLedger::take_doubtful() {
    std::vector<Occasion> sleepers;
    for (const int32_t tid : std::exchange(doubtful_, {})) {
        const auto found = threads_.find(tid);
        if (found == threads_.end() || found->second.phase != Phase::asleep) continue;
        if (const Held& stack = found->second.absence.stack; stack && !stack->is_trusted)
            sleepers.push_back(found->second.since);
    }
    return sleepers;
}

void WallLedger::cut(uint64_t time) {
    for (auto& [tid, thread] : threads_)
        if (thread.phase != Phase::running) report_absence(thread, time);
}

std::vector<Occasion> WallLedger::close(uint64_t time) {
    std::vector<Occasion> living;
    for (auto& [tid, thread] : threads_) {
        settle(thread, time);
        living.push_back(thread.since);
    }
    return living;
}

} // namespace perfplug::record
