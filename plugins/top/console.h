// SPDX-License-Identifier: MIT
// Shows the tables, on a thread of its own, since hooks run only while samples come.
#pragma once

#include <atomic>
#include <future>

#include "plugins/top/browser.h"
#include "plugins/top/signals.h"

namespace perfplug::top {

class Console {
public:
    // Without a terminal, plain tables go to `output`. The transcript may be null too.
    Console(const Settings& settings, Window& window, Backlog& backlog, Signals& signals,
            Terminal* terminal, Transcript* transcript, int output, size_t output_width);
    ~Console();

    // The recorder has not given up, so there will be something to show.
    void start();

    struct Outcome {
        bool has_quit = false;          // by a key, by --iterations, or since the reader has left
        int signal = 0;                 // that ended us
        std::vector<std::string> saved; // a sentence on each file
    };
    // Once the recorder has ended. A user who has paused may look on first. Throws what went wrong.
    Outcome finish();

private:
    void run();
    void loop();
    void wait(Clock::time_point until);
    void heed_signals();
    void heed_keys();
    void tick();
    void quit();
    void begin_to_leave();
    void print_table();
    void write_some();
    bool is_leaving() const { return outcome_.has_quit || outcome_.signal; }

    const Settings& settings_;
    Signals& signals_;
    Terminal* terminal_;
    Transcript* transcript_;
    const int output_;
    const size_t output_width_;
    Browser browser_;
    std::string unwritten_;
    size_t tables_ = 0;
    Outcome outcome_;
    bool is_stale_ = true; // the screen
    bool has_printed_ = false;
    std::optional<Clock::time_point> reminder_;
    std::atomic<bool> has_started_ = false, has_recorder_ended_ = false, is_abandoned_ = false;
    std::future<void> thread_;
};

} // namespace perfplug::top
