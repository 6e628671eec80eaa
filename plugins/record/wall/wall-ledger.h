// SPDX-License-Identifier: MIT
// Divides each thread's time among its states and stacks. The times come from switch records, and
// are exact. Stacks are fewer, so one also stands for the thread's similar spans that have none.
#pragma once

#include <perfplug/plugin.h>

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "common/base/hash-map.h"
#include "plugins/record/sampler/time-ledger.h"

namespace perfplug::record {

// A repaired sample that waits for its time and period.
struct HeldSample {
    std::vector<uint8_t> record;
    bool is_trusted = false;
    uint64_t time = 0; // at which it was taken
};
using Held = std::shared_ptr<const HeldSample>;

// Some nanoseconds of a thread.
struct Span {
    Occasion end;
    uint64_t length = 0;
    perfplug_state state = PERFPLUG_NO_STATE;            // if records were lost
    const HeldSample *stack = nullptr, *waker = nullptr; // either may be null
};

class WallLedger {
public:
    using Report = std::function<void(const Span&)>;

    // Unless the kernel is sampled too, the samples can't stand for all running time.
    WallLedger(bool samples_kernel, Report report)
        : samples_kernel_(samples_kernel), report_(std::move(report)) {}

    // All of these come in order of time.
    void on_present(const Occasion& when, bool is_runnable);
    void on_fork(const Occasion& child, int32_t parent_tid);
    // A command's recording starts with its exec. The kernel also tells of other processes'.
    void on_exec(const Occasion& when, bool is_recorded);
    void on_exit(const Occasion& when);
    // A file's code may now lie where another's did.
    void on_map(const Occasion& when) { mapped_at_[when.pid] = when.time; }
    void on_switch_out(const Occasion& when, bool is_preempted);
    void on_switch_in(const Occasion& when);
    // `interval` is the running time between two of them.
    void on_cpu_sample(const Occasion& when, uint64_t interval, Held stack);
    // It comes just before its switch.
    void on_leaving(const Occasion& when, Held stack);
    // A stack that was read from outside, from `start` on. It counts if the thread was off its CPU
    // all along.
    void on_sighting(const Occasion& when, uint64_t start, perfplug_state state, Held stack);
    void on_waking(int32_t tid, uint64_t time, Held waker);

    // The sleepers whose stacks are not trusted. Each sleep is given once.
    std::vector<Occasion> take_doubtful();
    // Every few milliseconds: reports what has been pooled, before that is long ago.
    void sweep(uint64_t time);
    // Reports the waits that go on, so far.
    void cut(uint64_t time);
    // Reports all time so far, and lets go of the stacks. Gives the threads that live.
    std::vector<Occasion> close(uint64_t time);

private:
    // A queued thread waits for a CPU too, but with no stack to blame, as before its first run.
    enum class Phase : uint8_t { unknown, queued, running, preempted, asleep, woken };

    // A time off the CPU.
    struct Absence {
        Held stack{}, waker{};
        perfplug_state state = PERFPLUG_ASLEEP; // until it is woken
        uint64_t start = 0, woken_at = 0;
    };
    // The time of absences without a stack that are about equally long, and the latest with one.
    struct Pool {
        uint64_t time = 0;
        Absence model{};
        double share_before_waking = 1;
    };
    using Pools = std::map<unsigned, Pool>; // by their numbers, which rise with the length
    struct Thread {
        Occasion since; // its time has been reported, pooled or is owed up to then
        Phase phase = Phase::unknown;
        Absence absence{};
        Held leaving_stack{}, latest_cpu_stack{};
        uint64_t running_time_owed = 0, allowance = 0;
        Pools sleeps{}, preemptions{};
        uint64_t listed_at = 0; // for the sweep, unless this is 0
    };

    uint64_t longest_owed() const { return 16 * interval_; }
    Thread* thread_of(const Occasion& when);
    void report(const Thread& thread, uint64_t length, perfplug_state state, const Held& stack = {},
                const Held& waker = {}) const;
    void run_until(Thread& thread, const Occasion& when);
    void report_wait_without_stack(Thread& thread, uint64_t time) const;
    bool report_absence(Thread& thread, uint64_t time);
    void end_absence(Thread& thread, uint64_t time);
    bool may_stand_in(const Thread& thread, const Held& stack, uint64_t time) const;
    const Pool* nearest_with_model(const Thread& thread, const Pools& pools, unsigned number,
                                   uint64_t time) const;
    void pay(const Thread& thread, Pool& pool, const Pool& lender, uint64_t time) const;
    bool pay_all(Thread& thread, uint64_t time, bool awaits_models) const;
    void list(Thread& thread);
    void settle(Thread& thread, uint64_t time);

    bool samples_kernel_;
    Report report_;
    uint64_t interval_ = 1'000'000; // between the clock's samples
    HashMap<int32_t, Thread> threads_;
    std::vector<int32_t> doubtful_, listed_;
    HashMap<int32_t, uint64_t> mapped_at_; // by process
    HashSet<int32_t> exited_, exited_earlier_;
};

} // namespace perfplug::record
