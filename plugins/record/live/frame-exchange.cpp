// SPDX-License-Identifier: MIT
#include "plugins/record/live/frame-exchange.h"

#include "common/machine/arch.h"
#include "common/symbols/running-kernel.h"
#include "plugins/record/live/live-interpreter.h"
#include "plugins/record/prompt-thread.h"

namespace perfplug::record {
namespace {

// The oldest frames are dropped if the host is so far behind.
constexpr size_t most_bytes_of_frames = 32 << 20;
constexpr uint64_t longest_kept = 30'000'000'000; // nanoseconds
// The host takes samples in order, but for those that came too late to be sorted.
constexpr uint64_t largest_disorder = 100'000'000; // nanoseconds

} // namespace

ThreadRegisters thread_registers(uint64_t mask, Bytes values) {
    static const Arch* const arch = arch_for(running_machine());
    ThreadRegisters registers;
    for (Cursor cursor(values, std::endian::native); mask && !cursor.at_end(); mask &= mask - 1) {
        const uint64_t value = cursor.u64();
        const int bit = std::countr_zero(mask);
        if (size_t(bit) < registers.by_number.size()) registers.by_number[bit] = value;
        if (!arch) continue;
        const Registers& known = arch->abi.registers;
        if (bit == int(known.sampled_pc)) registers.pc = value;
        if (bit == known.sampled(known.stack_pointer)) registers.stack_pointer = value;
    }
    return registers;
}

FrameExchange::~FrameExchange() {
    Lock lock(mutex_);
    is_closed_ = true;
    lock.unlock();
    has_work_.notify_one();
    if (thread_.joinable()) thread_.join();
}

void FrameExchange::set_copier(InterruptCopier* copier) {
    const Lock lock(reading_.mutex);
    reading_.copier = copier;
}

void FrameExchange::count(Sample& sample, size_t frames) {
    size_ -= sample.size;
    size_ += sample.size = sizeof sample + frames * sizeof(InterpretedFrame);
}

void FrameExchange::drop(Samples::iterator sample) {
    size_ -= sample->second.size;
    samples_.erase(sample);
}

// Exact frames and sleepers are kept even of a process that we have yet to hear of.
bool FrameExchange::on_sample(const SampledThread& thread, std::optional<ExactFrames> exact) {
    constexpr std::chrono::milliseconds time_of_hurry(500);
    constexpr size_t most_waiting = most_bytes_of_frames / sizeof(Sample);
    Lock lock(mutex_);
    has_sampler_ = true;
    if (!exact && !thread.times_run && !interpreters_.contains(thread.pid)) return false;
    while (size_ > most_bytes_of_frames ||
           (!samples_.empty() && samples_.begin()->first.first + longest_kept < thread.time))
        drop(samples_.begin());
    const auto [entry, is_new] = samples_.try_emplace({thread.time, thread.tid}, Sample{thread});
    if (!is_new) return false;
    Sample& sample = entry->second;
    if (exact) {
        sample.exact.emplace(exact->frames.begin(), exact->frames.end());
        sample.is_cut = exact->is_cut;
    } else if (!thread.times_run) {
        copies_late_until_ = Clock::now() + time_of_hurry;
    }
    count(sample, exact ? exact->frames.size() : 0);
    if (!exact && !interpreters_.contains(thread.pid)) return false;
    if (waiting_.size() == most_waiting) waiting_.pop_front();
    waiting_.push_back(entry->first);
    lock.unlock();
    if (!exact) has_work_.notify_one();
    return !exact && !thread.times_run;
}

void FrameExchange::end_batch() {
    Lock lock(mutex_);
    if (waiting_.empty()) return;
    lock.unlock();
    has_work_.notify_one();
}

void FrameExchange::on_fork(int32_t parent, int32_t pid) {
    const Lock lock(mutex_);
    const auto found = interpreters_.find(parent);
    if (found == interpreters_.end() || interpreters_.contains(pid)) return;
    auto child = std::make_shared<LiveInterpreter>(pid, found->second->mapped(), reading_);
    interpreters_.emplace(pid, std::move(child));
}

void FrameExchange::watch(int32_t pid, const MappedRuntime& mapped) {
    const Lock lock(mutex_);
    std::shared_ptr<LiveInterpreter>& interpreter = interpreters_[pid];
    if (!interpreter) interpreter = std::make_shared<LiveInterpreter>(pid, mapped, reading_);
    if (!thread_.joinable()) thread_ = std::thread([this] { keep_reading(); });
}

void FrameExchange::forget(int32_t pid) {
    Lock lock(mutex_);
    const auto gone = interpreters_.extract(pid);
    lock.unlock();
    if (gone) gone.mapped()->close();
}

void FrameExchange::forget_thread(int32_t pid, int32_t tid) {
    if (const auto interpreter = interpreter_of(pid)) interpreter->forget_thread(tid);
}

std::shared_ptr<LiveInterpreter> FrameExchange::interpreter_of(int32_t pid) {
    const Lock lock(mutex_);
    const auto found = interpreters_.find(pid);
    return found == interpreters_.end() ? nullptr : found->second;
}

// The sample may be dropped meanwhile.
void FrameExchange::read(Lock& lock, Key key, LiveInterpreter& interpreter) {
    Sample& unread = samples_.at(key);
    unread.state = Sample::State::being_read;
    const SampledThread thread = unread.thread;
    const auto exact = std::exchange(unread.exact, {});
    const bool is_cut = unread.is_cut;
    constexpr std::chrono::milliseconds longest_fair_delay(20);
    const bool is_prompt = Clock::now() < unread.told_at + longest_fair_delay;
    lock.unlock();
    auto named =
        exact ? interpreter.name(thread, {*exact, is_cut}) : interpreter.copy(thread, is_prompt);
    lock.lock();
    if (const auto entry = samples_.find(key); entry != samples_.end()) {
        count(entry->second, named ? named->frames.size() : 0);
        entry->second.named = std::move(named);
        entry->second.state = Sample::State::read;
    }
    has_read_.notify_one();
}

void FrameExchange::keep_reading() {
    become_prompt();
    for (Lock lock(mutex_);;) {
        has_work_.wait(lock, [&] { return !waiting_.empty() || is_closed_; });
        if (is_closed_) return;
        const auto sample = samples_.find(waiting_.front());
        waiting_.pop_front();
        if (sample == samples_.end() || sample->second.state != Sample::State::unread) continue;
        const auto found = interpreters_.find(sample->second.thread.pid);
        if (found == interpreters_.end()) continue;
        const std::shared_ptr<LiveInterpreter> interpreter = found->second;
        read(lock, sample->first, *interpreter);
    }
}

// Through perf, every copy is this late. With our sampler only the first few of a process are,
// when it is seldom still doing the same.
std::shared_ptr<const NamedFrames> FrameExchange::take(LiveInterpreter& interpreter,
                                                       const SampledThread& thread) {
    const Key key(thread.time, thread.tid);
    Lock lock(mutex_);
    while (!samples_.empty() && samples_.begin()->first.first + largest_disorder < thread.time)
        drop(samples_.begin());
    for (auto entry = samples_.find(key); entry != samples_.end(); entry = samples_.find(key)) {
        switch (entry->second.state) {
        case Sample::State::unread: read(lock, key, interpreter); break;
        case Sample::State::being_read: has_read_.wait(lock); break;
        case Sample::State::read: return entry->second.named;
        }
    }
    const bool may_be_fair = !has_sampler_;
    lock.unlock();
    return interpreter.copy(thread, may_be_fair);
}

} // namespace perfplug::record
