// SPDX-License-Identifier: MIT
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "plugins/record/sampler/record-maker.h"
#include "plugins/record/wall/blocked-thread.h"

namespace perfplug::record {

// Makes samples of sleeping threads. Another process's memory may take long to read, so it has a
// thread of its own.
class SleeperReader {
public:
    struct Sighting {
        Occasion when;
        uint64_t times_run = 0;
        std::vector<uint8_t> record; // its period is how long it took, up to its time
    };

    // `tracer` may be null.
    SleeperReader(const Event& event, WaitTracer* tracer)
        : event_(event), tracer_(tracer), thread_([this] { keep_reading(); }) {}
    ~SleeperReader();

    bool is_idle() const;
    // Only if it is.
    void read(std::vector<Occasion> threads);
    std::vector<Sighting> take();

private:
    using Lock = std::unique_lock<std::mutex>;

    void keep_reading();

    const Event& event_;
    WaitTracer* tracer_;
    mutable std::mutex mutex_;
    std::condition_variable has_work_;
    std::vector<Occasion> wanted_;
    std::vector<Sighting> sightings_;
    bool is_closed_ = false;
    std::thread thread_;
};

} // namespace perfplug::record
