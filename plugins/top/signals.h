// SPDX-License-Identifier: MIT
#pragma once

#include <csignal>

#include "common/process/child-process.h"

namespace perfplug::top {

// While one lives, signals wait for the console's loop, which knows what state the terminal is in.
// Those that should end us also go to the recorder at once: we end when it does.
class Signals {
public:
    explicit Signals(pid_t recorder);
    Signals(const Signals&) = delete;
    ~Signals();

    // It can be read whenever take() has something.
    int descriptor() const { return pipe_.reader.get(); }
    // The next, or nothing.
    std::optional<int> take() const;
    // Ends the loop's wait. Any thread.
    void wake() const;
    // It passes the SIGTERM on to its command.
    static void end_recorder();
    // Its pid may soon be another's.
    static void forget_recorder();
    // Does what Ctrl-Z would have, and returns after `fg` or `bg`.
    static void suspend();

private:
    Pipe pipe_;
    std::vector<std::pair<int, struct sigaction>> replaced_;
};

constexpr bool ends_us(int signal) {
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

} // namespace perfplug::top
