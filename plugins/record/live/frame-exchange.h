// SPDX-License-Identifier: MIT
// Where the sampler's threads and the host's meet over interpreters' frames. The first tell of each
// sample. A thread of this class copies its frames from outside unless the interrupt has, and names
// them at once. Some 30 ms later, the host takes them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "common/base/hash-map.h"
#include "common/runtimes/interpreter-reader.h"

namespace perfplug::record {

class LiveInterpreter;
struct MappedRuntime;

// From those of a sample of this machine, which has a value for each bit of the mask.
ThreadRegisters thread_registers(uint64_t mask, Bytes values);

struct SampledThread {
    int32_t pid = 0, tid = 0;
    uint64_t time = 0; // exactly as in the sample's record
    ThreadRegisters registers{};
    // Of a sleeper, unless it is 0. As long as that stays the same, a copy of its frames is exact.
    uint64_t times_run = 0;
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

struct NamedFrames {
    std::vector<InterpretedFrame> frames; // innermost first
    bool is_exact = false, is_cut = false;
    // It is late, but the thread still ran: as good a sample of its time on a CPU as the exact one.
    bool is_fair = false;
};

class FrameExchange {
public:
    ~FrameExchange();

    // The copier is told of every list from now on, until this is called with null.
    void set_copier(InterruptCopier* copier);

    // For the sampler. None of these waits for a read or for the host.

    // For every sample with user registers, before the host can see it. Without `exact`, as when
    // the copier knew no list, the frames are copied from outside, and the list is looked for. True
    // if that is to be done.
    bool on_sample(const SampledThread& thread, std::optional<ExactFrames> exact);
    // Exact frames wait for this, since a wake-up costs more than naming them.
    void end_batch();
    void on_fork(int32_t parent, int32_t pid);
    // Lately, frames had to be copied from outside, so each sample should come at once.
    bool wants_samples_at_once() const { return Clock::now() < copies_late_until_.load(); }

    // For the host.

    // Only a process's first interpreter is read.
    void watch(int32_t pid, const MappedRuntime& mapped);
    void forget(int32_t pid);
    void forget_thread(int32_t pid, int32_t tid);
    // Null if the process has none.
    std::shared_ptr<LiveInterpreter> interpreter_of(int32_t pid);
    // Null if they could not be read. Those of a sample that nobody told of are copied now.
    std::shared_ptr<const NamedFrames> take(LiveInterpreter& interpreter,
                                            const SampledThread& thread);

    // One interpreter is read at a time, since their readers share what they know.
    struct Reading {
        std::mutex mutex;
        InterruptCopier* copier = nullptr;
    };

private:
    using Clock = std::chrono::steady_clock;
    using Lock = std::unique_lock<std::mutex>;
    using Key = std::pair<uint64_t, int32_t>; // the time and the thread
    struct Sample {
        SampledThread thread;
        std::optional<std::vector<copied_frame>> exact{};
        bool is_cut = false;
        enum class State : uint8_t { unread, being_read, read } state = State::unread;
        std::shared_ptr<const NamedFrames> named{};
        size_t size = 0; // as counted in `size_`
        Clock::time_point told_at = Clock::now();
    };
    using Samples = std::map<Key, Sample>;

    void read(Lock& lock, Key key, LiveInterpreter& interpreter);
    void keep_reading();
    void count(Sample& sample, size_t frames);
    void drop(Samples::iterator sample);

    Reading reading_;
    std::atomic<Clock::time_point> copies_late_until_{};

    std::mutex mutex_; // guards the rest, and is never held during a read
    std::condition_variable has_work_, has_read_;
    HashMap<int32_t, std::shared_ptr<LiveInterpreter>> interpreters_;
    Samples samples_;
    std::deque<Key> waiting_;
    size_t size_ = 0; // in bytes
    bool has_sampler_ = false, is_closed_ = false;
    std::thread thread_; // from the first interpreter on
};

} // namespace perfplug::record
