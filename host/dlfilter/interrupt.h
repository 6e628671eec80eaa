// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/host.h>

namespace perfplug {

// On Ctrl-C, perf stops reading and calls stop() as it does at the end of a file, so a part would
// pass for the whole. While one of these exists, Ctrl-C ends perf instead, and -o is not written.
class FatalInterrupt {
public:
    // perf sets its own handler after start(), so the signal is held back until arm().
    FatalInterrupt();
    FatalInterrupt(const FatalInterrupt&) = delete;
    ~FatalInterrupt();

    void arm(perfplug_session* session);

private:
    bool is_armed_ = false;
};

} // namespace perfplug
