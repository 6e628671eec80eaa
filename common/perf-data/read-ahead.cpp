// SPDX-License-Identifier: MIT
#include "common/perf-data/read-ahead.h"

namespace perfplug {

ReadAhead::ReadAhead(Sequencer& sequencer, StopRequests& stop, Workers& workers, size_t batch_count)
    : sequencer_(sequencer), stop_(stop), workers_(workers), batches_(batch_count) {}

ReadAhead::~ReadAhead() {
    Lock lock(shared_->mutex);
    shared_->is_abandoned = stop_.abandoned = true;
    has_filled_.wait(lock, [&] { return !is_filling_; });
}

bool ReadAhead::can_fill() const {
    return !is_filling_ && !has_ended_ && given_back_ >= resume_at_ &&
           made_ - given_back_ < batches_.size();
}

void ReadAhead::fill(Lock& lock) {
    Batch& batch = batches_[made_ % batches_.size()];
    is_filling_ = true;
    lock.unlock();
    try {
        sequencer_.fill(batch, Batch::most_records);
        lock.lock();
        ++made_;
        has_ended_ = batch.is_last;
        if (batch.adds_event) resume_at_ = made_;
    } catch (...) {
        lock.lock();
        failure_ = std::current_exception();
        has_ended_ = true;
    }
    is_filling_ = false;
    has_filled_.notify_one();
}

void ReadAhead::post_filling() {
    is_posted_ = true;
    workers_.post([this, shared = shared_] {
        Lock lock(shared->mutex);
        while (!shared->is_abandoned && can_fill()) fill(lock);
        if (!shared->is_abandoned) is_posted_ = false;
    });
}

Batch& ReadAhead::next() {
    Lock lock(shared_->mutex);
    given_back_ = taken_;
    has_filled_.wait(lock, [&] { return taken_ < made_ || !is_filling_; });
    if (taken_ == made_ && !failure_) fill(lock);
    if (taken_ == made_) std::rethrow_exception(failure_);
    // Waking a worker costs a system call, so it gets several batches to fill.
    if (!is_posted_ && can_fill() && made_ - given_back_ <= batches_.size() / 2) post_filling();
    return batches_[taken_++ % batches_.size()];
}

} // namespace perfplug
