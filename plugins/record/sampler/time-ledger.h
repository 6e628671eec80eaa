// SPDX-License-Identifier: MIT
// Every task starts with a full period, so a short one is never sampled. Nor is the kernel, for a
// plain user. This sets each task's time on a CPU against its samples, and finds what they miss.
//
// The times come from switch records. The kernel could also give each task's count as it exits
// (inherit_stat), but it writes those into other CPUs' buffers, which have no lock.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/base/hash-map.h"

namespace perfplug::record {

// Which task did something, where and when.
struct Occasion {
    int32_t pid = 0, tid = 0;
    uint64_t time = 0;
    uint32_t cpu = 0;
};

class TimeLedger {
public:
    // Gets one call for each `interval` of time that no sample covers, with a period to match.
    using Report = std::function<void(const Occasion& when, uint64_t period)>;

    // `interval` is the time between two samples of a busy task, in nanoseconds.
    TimeLedger(uint64_t interval, Report report)
        : interval_(int64_t(interval)), report_(std::move(report)) {}

    void on_sample(const Occasion& sample, uint64_t period);
    void on_switch_in(const Occasion& when);
    void on_switch_out(const Occasion& when);
    void on_exec(const Occasion& when);
    void on_exit(const Occasion& when);
    // Switches on that CPU go untold, until the next one that is told.
    void lose_sight(uint32_t cpu);
    // They are told again from that time on.
    void regain_sight(uint32_t cpu, uint64_t time);

    // All records up to `horizon` have been given.
    void settle(uint64_t horizon);
    // No more samples will come.
    void close(uint64_t end);
    // After that: how many intervals of this much CPU time neither samples nor reports cover.
    uint64_t intervals_beyond(uint64_t nanoseconds) const;
    uint64_t usual_period() const;

private:
    struct Account {
        Occasion latest;
        int64_t balance = 0; // its time, less its samples and what has gone to `carried_`
        bool is_listed = false, has_exited = false;
    };
    struct Cpu {
        enum class Sight : uint8_t { no_switch_yet, clear, lost };

        std::optional<Occasion> running; // whose time is counted up to then
        Sight sight = Sight::no_switch_yet;
        uint64_t regained = 0;
    };

    Cpu& cpu_of(uint32_t number);
    Account& account_of(const Occasion& when);
    void book(const Occasion& when, int64_t time);
    void count_until(Cpu& cpu, const Occasion& when);
    void report_beyond(Account& account, int64_t kept);

    int64_t interval_;
    Report report_;
    std::vector<Cpu> cpus_;
    HashMap<int32_t, Account> accounts_; // by thread
    std::vector<int32_t> listed_;        // those that have changed since settle()
    int64_t shortfall_ = 0; // all time in sight, less the samples in sight and the reports
    int64_t carried_ = 0;   // taken from accounts, and too little for a report
    int64_t covered_ = 0;   // by all samples and reports
    double periods_ = 0, squared_periods_ = 0;
};

} // namespace perfplug::record
