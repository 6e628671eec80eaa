// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "common/base/hash-map.h"
#include "common/perf-data/records.h"
#include "common/repaired-file/repaired-copy.h"

namespace perfplug::record {

// Each file of --switch-output must stand alone, so it says again what earlier ones said of the
// kernel and of the tasks.
class Restater {
public:
    explicit Restater(Host host) : host_(host) {}

    // These two are for every file. The first takes each record but a sample.
    void take_note_of(const Record& record);
    void before_sample(const perfplug_sample& sample, RepairedCopy& copy);
    void begin_file(RepairedCopy& copy);

private:
    Host host_;
    bool is_later_file_ = false;
    std::map<uint64_t, std::vector<uint8_t>> kernel_code_; // its records, by address
    // Those that live and have had samples: time without a stack may be written for any of them.
    HashMap<int32_t, std::pair<int32_t, std::string>> threads_; // their processes and names
    HashSet<int32_t> mapped_processes_;                         // in this file
};

} // namespace perfplug::record
