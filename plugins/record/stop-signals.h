// SPDX-License-Identifier: MIT
#pragma once

#include <csignal>
#include <optional>
#include <utility>
#include <vector>

namespace perfplug::record {

struct StopSignal {
    int number = 0;
    bool is_from_terminal = false; // then the command has had it too
};

// While one lives, the signals that would end us are kept for it instead.
class StopSignals {
public:
    StopSignals();
    StopSignals(const StopSignals&) = delete;
    ~StopSignals();

    bool has_come() const;
    // The latest, unless it has been taken.
    std::optional<StopSignal> take();

private:
    void replace(int number, void (*handler)(int, siginfo_t*, void*));

    std::vector<std::pair<int, struct sigaction>> replaced_;
};

} // namespace perfplug::record
