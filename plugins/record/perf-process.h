// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/record/child-process.h"

namespace perfplug::record {

// A `perf record` that writes to a pipe of ours.
class PerfProcess {
public:
    // Adds the options for the pipe, and for talking to perf.
    explicit PerfProcess(std::vector<std::string> words);

    const std::vector<std::string>& words() const { return words_; }
    int data() const { return data_.reader.get(); }

    // perf writes once it has opened its events. False if it ended instead.
    bool wait_for_data();
    // Has perf pass on what its buffers hold. True once it has answered, and so is recording.
    bool nudge();
    // Makes its writes fail, which would otherwise wait for a reader that has left.
    void hang_up() const;
    void stop();
    void kill();

    bool has_ended() { return process_.has_ended(); }
    // The rest are for when it has.
    int status() const { return process_.status().value_or(0); }
    int signal() const { return process_.signal(); }
    bool has_failed() const;
    // Its complaints, on one line.
    std::string messages() const;

private:
    std::vector<std::string> completed(std::vector<std::string> words) const;
    void prepare_child() const;

    Pipe data_, commands_, answers_;
    Transcript errors_;
    std::vector<std::string> words_;
    ChildProcess process_;
    bool awaits_answer_ = false, has_answered_ = false, was_stopped_ = false;
};

} // namespace perfplug::record
