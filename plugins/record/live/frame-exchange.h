// SPDX-License-Identifier: MIT
// Where the sampler's threads and the host's meet over interpreters' frames. The first tell of each
// sample. A thread of this class copies its frames from outside unless the interrupt has, and names
// them at once. Some 30 ms later, the host takes them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "common/base/hash-map.h"
#include "common/runtimes/interpreter-reader.h"

namespace perfplug::record {

class LiveInterpreter;

struct SampledThread {
    int32_t pid = 0, tid = 0;
    uint64_t time = 0; // exactly as in the sample's record
    ThreadRegisters registers{};
};

// What was copied in a sample's interrupt, innermost first.
struct ExactFrames {
    std::span<const copied_frame> frames;
    bool is_cut = false; // by MOST_COPIED_FRAMES, or by a frame that could not be read
};

// It copies frames in the interrupt, and has to know where they are. Any thread may call it, but
// only one at a time.
class InterruptCopier {
public:
    virtual ~InterruptCopier() = default;

    // A `tid` of 0 stands for every thread of the process, and of the forks that it goes on to
    // make. A thread's own list comes before that.
    virtual void follow(int32_t pid, int32_t tid, const frame_list& list) = 0;
    // For each of those, after the thread's exit or the process's exec.
    virtual void forget(int32_t pid, int32_t tid) = 0;
};

class FrameExchange {
public:
    // For the sampler. None of these waits for a read or for the host.

    // The copier is told of every list from now on, until this is called with null.
    void set_copier(InterruptCopier* copier);
    // For every sample with user registers, before the host can see it. Without `exact`, as when
    // the copier knew no list, the frames are copied from outside, and the list is looked for.
    void on_sample(const SampledThread& thread, std::optional<ExactFrames> exact);
    // Lately, frames had to be copied from outside, so each sample should come at once.
    bool wants_samples_at_once() const;
};

} // namespace perfplug::record
