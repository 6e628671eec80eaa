// SPDX-License-Identifier: MIT
#include "common/perf-data/read-ahead.h"

namespace perfplug {

ReadAhead::ReadAhead(Sequencer& sequencer, StopRequests& stop)
    : sequencer_(&sequencer), stop_(&stop), thread_([this] { produce(); }) {}

ReadAhead::~ReadAhead() {
    {
        const std::lock_guard lock(mutex_);
        stop_->abandoned = true;
    }
    can_produce_.notify_one();
    thread_.join();
}

Batch& ReadAhead::next() {
    std::unique_lock lock(mutex_);
    given_back_ = taken_;
    if (given_back_ == resume_at_) can_produce_.notify_one();
    can_consume_.wait(lock, [&] { return taken_ < made_ || failure_; });
    if (taken_ == made_) std::rethrow_exception(failure_);
    return batches_[taken_++ % batch_count];
}

void ReadAhead::produce() try {
    for (size_t index = 0; !stop_->abandoned; ++index) {
        Batch& batch = batches_[index % batch_count];
        sequencer_->fill(batch, Batch::most_records);

        std::unique_lock lock(mutex_);
        ++made_;
        can_consume_.notify_one();
        if (batch.is_last) return;
        if (!batch.adds_event && made_ - given_back_ < batch_count) continue;
        // Waking a thread costs the consumer a system call, so sleep for several batches.
        resume_at_ = batch.adds_event ? made_ : made_ - batch_count / 2;
        can_produce_.wait(lock, [&] { return given_back_ >= resume_at_ || stop_->abandoned; });
    }
} catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
    can_consume_.notify_one();
}

} // namespace perfplug
