// SPDX-License-Identifier: MIT
#pragma once

#include <exception>

#include "common/base/workers.h"
#include "common/perf-data/sequencer.h"

namespace perfplug {

// Has a worker run a Sequencer a few batches ahead of their consumer. While the workers are busy
// with something else, the consumer fills its own.
class ReadAhead {
public:
    ReadAhead(Sequencer& sequencer, StopRequests& stop, Workers& workers, size_t batch_count);
    ~ReadAhead();

    // Gives back the batch before it. Throws what the Sequencer threw.
    Batch& next();

private:
    using Lock = std::unique_lock<std::mutex>;

    // A task may still be queued when its ReadAhead is gone.
    struct Shared {
        std::mutex mutex;
        bool is_abandoned = false;
    };

    bool can_fill() const;
    void fill(Lock& lock);
    void post_filling();

    Sequencer& sequencer_;
    StopRequests& stop_;
    Workers& workers_;
    std::vector<Batch> batches_;

    std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
    std::condition_variable has_filled_;
    size_t made_ = 0, taken_ = 0, given_back_ = 0;
    size_t resume_at_ = 0; // a batch that adds an event must be given back before more is read
    bool is_filling_ = false, is_posted_ = false, has_ended_ = false;
    std::exception_ptr failure_;
};

} // namespace perfplug
