// SPDX-License-Identifier: MIT
// The latest records, and as much of the earlier ones as they need to stand alone.
#pragma once

#include <map>
#include <mutex>

#include "common/base/hash-map.h"
#include "common/perf-data/records.h"
#include "common/process/child-process.h"

namespace perfplug::top {

// Any thread may call it.
class Backlog {
public:
    explicit Backlog(Seconds length);

    void add(Bytes record, uint64_t time);
    // A file in memory, in perf's pipe format. It is closed if there are no samples.
    FileDescriptor copy();

private:
    using Stored = std::vector<uint8_t>;
    struct Mapped {
        uint64_t start, end;
        std::shared_ptr<const Stored> record; // a fork shares it
    };
    struct Process {
        std::vector<Mapped> maps;          // oldest first
        std::map<int32_t, Stored> threads; // their COMM records, if they have any
    };

    void retire(Stored stored);
    void retire_map(const Record& record, Stored& stored);
    void retire_fork(const Record& record);

    const uint64_t length_;
    std::mutex mutex_;
    Stored definitions_;                             // the header, and the languages' names
    std::deque<std::pair<uint64_t, Stored>> recent_; // with their times
    size_t recent_bytes_ = 0;
    uint64_t latest_ = 0;

    // As they were before the first of those.
    std::map<uint64_t, Stored> kernel_maps_, kernel_symbols_;
    std::map<int32_t, Process> processes_;
};

} // namespace perfplug::top
