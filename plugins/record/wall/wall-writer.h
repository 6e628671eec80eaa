// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/records.h"
#include "common/perf-data/wall-time.h"
#include "common/profile/waits.h"
#include "common/repaired-file/repaired-copy.h"
#include "plugins/record/request.h"
#include "plugins/record/source.h"
#include "plugins/record/wall/told-names.h"
#include "plugins/record/wall/wall-ledger.h"

namespace perfplug::record {

// What has been written. The times are in nanoseconds.
struct WallCounts {
    uint64_t samples = 0; // with a stack
    std::array<uint64_t, state_count> time_in{};
    uint64_t time = 0, trusted_time = 0, unsampled_time = 0, unsampled_sleep = 0;
};

// For --wall and --off-cpu. Gives a ledger the stream's switches and stacks, and writes its spans.
//
// In the stream, a sample's id tells what it is: RUNNING for the clock's, any other state for one
// that was read from outside, and NO_STATE, or an id of perf's, for one that comes before a switch.
class WallWriter {
public:
    // `copy` is that of the file which is being written.
    WallWriter(Host host, const Request& request, std::optional<RepairedCopy>& copy,
               Source& source);

    // True if the sample is of an interrupt that woke a thread. Then it needs nothing more.
    bool take_interrupt(const perfplug_record& record);
    bool is_for(const perfplug_sample& sample) const;
    // `repaired` is empty if a filter has dropped it.
    void add_sample(const perfplug_record& record, Bytes repaired);
    // Before the record is written. False if the file has no use for it.
    bool take_note_of(const perfplug_record& view, const Record& record);
    // Writes all time up to then. The next file needs the sleepers' stacks anew.
    void end_file(uint64_t time);

    void forget_frames() { waits_.reset(); }

    const WallCounts& counts() const { return counts_; }

private:
    void name_stranger(const perfplug_sample& waker);
    void pass_time(uint64_t time);
    void end_round();
    void write(const Span& span);
    void write_sample(Bytes record, const Span& span);

    Host host_;
    const Request& request_;
    std::optional<RepairedCopy>& copy_;
    Source& source_;
    WallLedger ledger_;
    std::optional<WaitReader> waits_;
    ToldNames strangers_;
    uint64_t latest_time_ = 0, next_sweep_ = 0, next_cut_ = 0;
    std::vector<uint8_t> scratch_;
    WallCounts counts_;
};

} // namespace perfplug::record
