// SPDX-License-Identifier: MIT
// All that goes to stderr.
#pragma once

#include <perfplug/plugin.h>

#include <chrono>
#include <mutex>
#include <set>
#include <string>

namespace perfplug {

// Ends the run without a word: the message is out already, or nobody is listening.
struct Stop : std::exception {};

// Workers may say things too.
class Messages {
public:
    void set_most_detailed(perfplug_level level) { most_detailed_ = level; }

    // Each text is printed once.
    void say(int level, const std::string& text);

    // Only the first failure is told; later ones follow from it.
    void fail(int status, const std::string& text);
    int failure() const { return failure_; }

    // On a terminal, and once a run has lasted long enough to wonder. `share` may be negative.
    void show_progress(double share, uint64_t samples);
    void clear_progress();

private:
    using Clock = std::chrono::steady_clock;

    void print(const char* prefix, const std::string& text);
    void show_in_margin(const std::string& text);

    std::recursive_mutex mutex_;
    int most_detailed_ = PERFPLUG_NOTE;
    int failure_ = PERFPLUG_OK;
    std::set<std::string> said_;
    Clock::time_point next_progress_ = Clock::now() + std::chrono::seconds(1);
    std::string progress_eraser_; // empty unless some is shown
};

} // namespace perfplug
