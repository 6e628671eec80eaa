// SPDX-License-Identifier: MIT
// The samples of the last seconds.
#pragma once

#include <mutex>

#include "common/process/child-process.h"
#include "plugins/top/activities.h"

namespace perfplug::top {

// What was done in a range of time. All times are nanoseconds.
struct Stretch {
    std::vector<std::pair<SharedActivity, uint64_t>> times;
    uint64_t length = 0;
};

struct Snapshot {
    Stretch running, wall;
    uint64_t lost = 0; // records
};

// Any thread may call it.
class Window {
public:
    explicit Window(Seconds length);

    // The `duration` ends at `time`.
    void add(SharedActivity activity, uint64_t time, uint64_t duration);
    void add_loss(uint64_t count);
    // No more will come, so time stands still.
    void close();
    Snapshot snapshot();

private:
    struct Span {
        SharedActivity activity;
        uint64_t end, duration;
    };

    uint64_t now() const;
    Stretch stretch_until(uint64_t end, bool is_wall) const;

    const uint64_t length_;
    std::mutex mutex_;
    std::deque<Span> spans_;
    std::deque<std::pair<uint64_t, uint64_t>> losses_; // times and counts
    uint64_t start_ = UINT64_MAX, latest_ = 0;         // of the time that the spans cover
    Clock::time_point arrival_;                        // of the latest
    bool is_closed_ = false;
};

} // namespace perfplug::top
