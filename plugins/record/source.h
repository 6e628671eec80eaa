// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <set>

#include "plugins/record/child-process.h"
#include "plugins/record/request.h"
#include "plugins/record/sampler/time-ledger.h"

namespace perfplug::record {

class BpfCopier;
class FrameExchange;

// Where records come from: our own sampler, or stock perf. Either gives perf's pipe format.
class Source {
public:
    virtual ~Source() = default;

    // The command line that describes the recording, without the recorded command.
    virtual WordList words() const = 0;
    // A socket, from which the host reads.
    virtual int data() const = 0;

    // Is called at least at that interval. True once the events run.
    virtual bool nudge() = 0;
    virtual std::chrono::milliseconds nudge_interval() const = 0;
    // For a while, it takes samples up as soon as it can: their processes' memory is to be read.
    // Only if the host reads that are they passed on so soon, too.
    virtual void hurry(bool /*for_host*/) {}
    // Null if no BPF program copies more than the records hold.
    virtual BpfCopier* copier() { return nullptr; }
    // Those of these threads that sleep get a sample soon, if it can take one.
    virtual void look_again(const std::vector<Occasion>& /*threads*/) {}
    // It ends when it has passed on all that it holds. `command_time` is the CPU time that the
    // command used, if that has ended.
    virtual void stop(std::optional<std::chrono::nanoseconds> command_time) = 0;
    // It ends at once.
    virtual void kill() = 0;

    virtual bool has_ended() = 0;
    // The rest are for when it has. This is empty if all went well.
    virtual std::string failure() const = 0;
    // When it stopped, by the samples' clock; 0 if it can't tell.
    virtual uint64_t end_time() const = 0;
    virtual void say_last_words(const Host& host) const = 0;

    // The processes of -p and -t, with the children that are recorded too.
    std::set<int32_t> attached;
};

// Stock perf only if the request needs it. Throws an Error with the cause and the remedy.
// `workload` is the process of the request's command, if it has one.
std::unique_ptr<Source> start_source(const Host& host, const Request& request,
                                     std::optional<pid_t> workload, FrameExchange& exchange);

} // namespace perfplug::record
