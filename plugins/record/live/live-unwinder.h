// SPDX-License-Identifier: MIT
#pragma once

#include "common/unwind/unwinder.h"
#include "plugins/record/live/live-processes.h"

namespace perfplug::record {

// Unwinds the samples of processes that still run, with their languages' own frames.
class LiveUnwinder {
public:
    LiveUnwinder(Host host, const perfplug_recording& recording, const Request& request,
                 FrameExchange& exchange)
        : host_(host),
          recording_(recording),
          exchange_(exchange),
          processes_(host, recording, request, exchange) {
        forget_frames();
    }

    LiveProcesses& processes() { return processes_; }
    // True if that took the process's memory, which is best read soon after the sample.
    bool unwind(const perfplug_sample& sample, perfplug_chain& chain);
    // While it unwinds. An interpreter's frames are read before that, as soon as they are
    // collected.
    bool reads_memory_of(int32_t pid) const {
        LiveProcess* process = processes_.find(pid);
        return process && process->is_read_by_walks();
    }
    void judge(const perfplug_chain& chain) { unwinder_->stack(chain); }
    void forget_frames() { unwinder_.emplace(host_, recording_); }

private:
    bool unwind_interpreted(const perfplug_sample& sample, perfplug_chain& chain,
                            FrameReader& others, LiveInterpreter& interpreter);

    Host host_;
    const perfplug_recording& recording_;
    FrameExchange& exchange_;
    LiveProcesses processes_;
    std::optional<Unwinder> unwinder_;
};

} // namespace perfplug::record
