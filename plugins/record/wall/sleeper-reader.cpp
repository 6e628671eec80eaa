// SPDX-License-Identifier: MIT
#include "plugins/record/wall/sleeper-reader.h"

#include "common/perf-data/wall-time.h"
#include "plugins/record/proc-files.h"
#include "plugins/record/prompt-thread.h"
#include "plugins/record/sampler/prologue.h"

namespace perfplug::record {

SleeperReader::~SleeperReader() {
    Lock lock(mutex_);
    is_closed_ = true;
    lock.unlock();
    has_work_.notify_one();
    thread_.join();
}

bool SleeperReader::is_idle() const {
    const Lock lock(mutex_);
    return wanted_.empty();
}

void SleeperReader::read(std::vector<Occasion> threads) {
    if (threads.empty()) return;
    Lock lock(mutex_);
    wanted_ = std::move(threads);
    lock.unlock();
    has_work_.notify_one();
}

std::vector<SleeperReader::Sighting> SleeperReader::take() {
    const Lock lock(mutex_);
    return std::exchange(sightings_, {});
}

// A sighting gets its time under the lock, and so is no later in the stream than the kernel's own.
void SleeperReader::keep_reading() {
    become_prompt();
    RecordMaker maker(event_);
    for (Lock lock(mutex_);; wanted_.pop_back()) {
        has_work_.wait(lock, [&] { return !wanted_.empty() || is_closed_; });
        if (is_closed_) return;
        Occasion when = wanted_.back();
        lock.unlock();
        const uint64_t start = time_by(event_.attr.clockid), runs = times_run(when.tid);
        const std::optional<BlockedThread> thread =
            look_at_thread(when.tid, tracer_, event_.attr.sample_regs_user);
        lock.lock();
        if (!thread) continue;
        when.time = time_by(event_.attr.clockid);
        const Bytes record = maker.sample({.when = when,
                                           .id = id_of_state(thread->state),
                                           .period = when.time - start,
                                           .chain = thread->chain,
                                           .registers_abi = thread->registers_abi,
                                           .registers = thread->registers,
                                           .stack = thread->stack});
        sightings_.push_back({when, runs, {record.begin(), record.end()}});
    }
}

} // namespace perfplug::record
