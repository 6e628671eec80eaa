// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "common/base/hash-map.h"
#include "common/perf-data/records.h"
#include "common/repaired-file/repaired-copy.h"

namespace perfplug::record {

// Each file of --switch-output must stand alone, so it says again what earlier ones said of the
// kernel and of the tasks that it has samples of.
class Restater {
public:
    explicit Restater(Host host) : host_(host) {}

    // For each record but a sample, in every file.
    void take_note_of(const Record& record);
    void begin_file(RepairedCopy& copy);
    void before_sample(const perfplug_sample& sample, RepairedCopy& copy);

private:
    Host host_;
    bool is_later_file_ = false;
    std::map<uint64_t, std::vector<uint8_t>> kernel_code_; // its records, by address
    HashSet<int32_t> named_threads_, mapped_processes_;    // in this file
};

} // namespace perfplug::record
