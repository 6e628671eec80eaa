// SPDX-License-Identifier: MIT
#pragma once

#include <absl/functional/function_ref.h>

#include "plugins/record/live/frame-exchange.h"
#include "plugins/record/live/live-process.h"

namespace perfplug::record {

// The interpreter of one process: its reader, and where each of its threads keeps its frames. Any
// thread may call it.
class LiveInterpreter {
public:
    LiveInterpreter(int32_t pid, MappedRuntime mapped, FrameExchange::Reading& reading)
        : pid_(pid), mapped_(std::move(mapped)), reading_(reading), memory_(pid) {}

    const MappedRuntime& mapped() const { return mapped_; }
    // Both give null if the frames can't be read.
    std::shared_ptr<const NamedFrames> name(const SampledThread& sampled, ExactFrames exact);
    std::shared_ptr<const NamedFrames> copy(const SampledThread& sampled, bool may_be_fair);
    // The thread's list lacked frames that its stack has calls for.
    void doubt(int32_t tid);
    void forget_thread(int32_t tid);
    // After an exec, or the last exit.
    void close();

    // These two are for the host's thread alone. The first says why frames lack their names.
    void tell_of_failures(const Host& host);
    bool is_in_loop(uint64_t address);
    bool is_in_core(uint64_t address) const {
        const InterpreterReader* reader = ready_reader_;
        return reader && reader->is_in_core(address);
    }

private:
    using Clock = std::chrono::steady_clock;
    using Lock = std::lock_guard<std::mutex>;
    struct Thread {
        int32_t inner_tid = 0;
        std::optional<frame_list> list;
        bool is_in_doubt = true;
        Clock::duration patience{}; // between searches for its list
        Clock::time_point next_search, copied_at;
        std::weak_ptr<const NamedFrames> copied;
        uint64_t newest = 0;
    };

    bool attempt(absl::FunctionRef<void()> read);
    bool has_reader();
    void search(const SampledThread& sampled, Thread& thread);
    void find_loop_without_reader();

    int32_t pid_;
    MappedRuntime mapped_;
    FrameExchange::Reading& reading_; // its mutex guards all that is not atomic, or the host's
    RunningMemory memory_;
    std::unique_ptr<InterpreterReader> reader_;
    std::atomic<const InterpreterReader*> ready_reader_ = nullptr;
    HashMap<int32_t, Thread> threads_;
    bool has_list_of_any_thread_ = false, is_closed_ = false;
    std::optional<std::string> refusal_; // why there will never be a reader
    std::optional<std::string> untold_failure_;
    std::atomic<bool> has_news_ = false, is_forbidden_ = false;

    std::optional<std::pair<uint64_t, uint64_t>> loop_; // its start and size
};

} // namespace perfplug::record
