// SPDX-License-Identifier: MIT
#pragma once

#include <csignal>

#include "plugins/record/source.h"

namespace perfplug::record {

// A `perf record` that writes to a pipe of ours.
class PerfProcess final : public Source {
public:
    // Adds the options for the pipe, and for talking to perf.
    PerfProcess(WordList words, bool has_steady_clock);

    // perf writes once it has opened its events. False if it ended instead.
    bool wait_for_data();

    WordList words() const override { return words_; }
    int data() const override { return data_.reader.get(); }
    bool nudge() override;
    std::chrono::milliseconds nudge_interval() const override {
        return std::chrono::milliseconds(20);
    }
    void stop(std::optional<std::chrono::nanoseconds>) override;
    void kill() override { process_.send(SIGKILL); }
    bool has_ended() override { return process_.has_ended(); }
    std::string failure() const override;
    uint64_t end_time() const override { return end_time_; }
    void say_last_words(const Host& host) const override;

    // How it ended, and what it said.
    std::string describe_end() const;
    // Its complaints, on one line.
    std::string messages() const;

private:
    std::vector<std::string> completed(std::vector<std::string> words) const;
    void prepare_child() const;

    Pipe data_, commands_, answers_;
    FileDescriptor errors_ = file_in_memory();
    std::vector<std::string> words_;
    ChildProcess process_;
    bool has_steady_clock_;
    uint64_t end_time_ = 0;
    bool has_pinged_ = false, has_listened_ = false, was_stopped_ = false;
};

} // namespace perfplug::record
