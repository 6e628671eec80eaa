// SPDX-License-Identifier: MIT
#pragma once

#include <csignal>
#include <optional>
#include <utility>
#include <vector>

#include "plugins/record/child-process.h"

namespace perfplug::record {

struct StopSignal {
    int number = 0;
    bool is_for_group = false; // all of our process group have had it, as from a terminal
};

// While one lives, the signals that would end us are kept for it instead.
class StopSignals {
public:
    // `tells_group` is needed for is_for_group, but not for a Ctrl-C.
    explicit StopSignals(bool tells_group);
    StopSignals(const StopSignals&) = delete;
    ~StopSignals();

    static bool has_come();
    // The latest, unless it has been taken. Those in quick succession count as one.
    std::optional<StopSignal> take();
    // As for a script's background job. We heed it nonetheless, as perf does.
    bool was_sigint_ignored() const { return was_sigint_ignored_; }

private:
    void replace(int number, void (*handler)(int, siginfo_t*, void*));

    std::vector<std::pair<int, struct sigaction>> replaced_;
    bool was_sigint_ignored_ = false;
    // A signal doesn't say whether it went to us or to our group, but it stays pending for this
    // member of the group, which blocks all and waits for its input.
    Pipe witness_input_;
    std::optional<ChildProcess> witness_;
};

} // namespace perfplug::record
