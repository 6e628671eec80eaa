// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/time-ledger.h"

#include <algorithm>
#include <cmath>

namespace perfplug::record {

TimeLedger::Cpu& TimeLedger::cpu_of(uint32_t number) {
    if (number >= cpus_.size()) cpus_.resize(number + 1);
    return cpus_[number];
}

TimeLedger::Account& TimeLedger::account_of(const Occasion& when) {
    Account& account = accounts_[when.tid];
    if (when.time >= account.latest.time) account.latest = when;
    if (!std::exchange(account.is_listed, true)) listed_.push_back(when.tid);
    return account;
}

void TimeLedger::book(const Occasion& when, int64_t time) {
    account_of(when).balance += time;
    shortfall_ += time;
}

// Weighing each period by itself discounts the tiny ones with which a counter finds its rate.
uint64_t TimeLedger::usual_period() const {
    return periods_ > 0 ? std::llround(squared_periods_ / periods_) : interval_;
}

void TimeLedger::on_sample(const Occasion& sample, uint64_t period) {
    periods_ += double(period);
    squared_periods_ += double(period) * double(period);
    const double share = std::min(1.0, 2 * double(period) / double(usual_period()));
    const int64_t time = std::llround(share * double(interval_));
    covered_ += time;
    const Cpu& cpu = cpu_of(sample.cpu);
    if (cpu.sight == Cpu::Sight::lost || sample.time < cpu.regained) return;
    book(sample, -time);
    // The task was running already when we attached.
    if (cpu.sight == Cpu::Sight::no_switch_yet)
        on_switch_in({sample.pid, sample.tid, sample.time - time, sample.cpu});
}

void TimeLedger::on_switch_in(const Occasion& when) {
    cpu_of(when.cpu) = {when, Cpu::Sight::clear};
}

// An exec may have changed the id of the thread that came in.
void TimeLedger::count_until(Cpu& cpu, const Occasion& when) {
    if (cpu.running && when.time > cpu.running->time)
        book(when, int64_t(when.time - std::exchange(*cpu.running, when).time));
}

void TimeLedger::on_switch_out(const Occasion& when) {
    count_until(cpu_of(when.cpu), when);
    cpu_of(when.cpu) = {std::nullopt, Cpu::Sight::clear};
}

// A command's events are enabled by its exec.
void TimeLedger::on_exec(const Occasion& when) {
    if (!cpu_of(when.cpu).running) on_switch_in(when);
}

// Readers forget a thread's name at its exit, so its samples have to come before.
void TimeLedger::on_exit(const Occasion& when) {
    const Occasion last{when.pid, when.tid, when.time - 1, when.cpu};
    on_switch_out(last);
    account_of(last).has_exited = true;
}

void TimeLedger::lose_sight(uint32_t cpu) {
    cpu_of(cpu) = {std::nullopt, Cpu::Sight::lost};
}

void TimeLedger::regain_sight(uint32_t cpu, uint64_t time) {
    cpu_of(cpu) = {std::nullopt, Cpu::Sight::no_switch_yet, time};
}

// Less than an interval is carried over to the next task, so each is reported in proportion to its
// time, as by real sampling. Tasks that follow each other on a CPU may share a timer: one then gets
// the other's samples, and only the sum of all tells that nothing is missing.
void TimeLedger::report_beyond(Account& account, int64_t kept) {
    if (account.balance <= kept) return;
    carried_ += std::exchange(account.balance, kept) - kept;
    for (; carried_ >= interval_; carried_ -= interval_) {
        if (shortfall_ < interval_) continue;
        shortfall_ -= interval_;
        covered_ += interval_;
        report_(account.latest, usual_period());
    }
}

void TimeLedger::settle(uint64_t horizon) {
    for (Cpu& cpu : cpus_)
        if (cpu.running)
            count_until(cpu, {cpu.running->pid, cpu.running->tid, horizon, cpu.running->cpu});
    for (const int32_t tid : listed_) {
        Account& account = accounts_[tid];
        account.is_listed = false;
        // The next sample of a task that lives will cover its latest time.
        report_beyond(account, account.has_exited ? 0 : interval_);
        if (account.has_exited) accounts_.erase(tid);
    }
    listed_.clear();
}

void TimeLedger::close(uint64_t end) {
    settle(end);
    for (auto& [tid, account] : accounts_) {
        account.latest.time = end;
        report_beyond(account, 0);
    }
}

uint64_t TimeLedger::intervals_beyond(uint64_t nanoseconds) const {
    return std::max<int64_t>(int64_t(nanoseconds) - covered_, 0) / interval_;
}

} // namespace perfplug::record
