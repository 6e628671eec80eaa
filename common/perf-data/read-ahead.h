// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "common/perf-data/sequencer.h"

namespace perfplug {

// Runs a Sequencer on a thread of its own, a few batches ahead of their consumer.
class ReadAhead {
public:
    ReadAhead(Sequencer& sequencer, StopRequests& stop);
    ~ReadAhead();

    // Gives back the batch before it. Throws what the Sequencer threw.
    Batch& next();

private:
    static constexpr size_t batch_count = 24;

    void produce();

    Sequencer* sequencer_;
    StopRequests* stop_;
    std::array<Batch, batch_count> batches_;

    std::mutex mutex_;
    std::condition_variable can_produce_, can_consume_;
    size_t made_ = 0, taken_ = 0, given_back_ = 0;
    size_t resume_at_ = 0; // the value of given_back_ that the producer waits for
    std::exception_ptr failure_;
    std::thread thread_;
};

} // namespace perfplug
