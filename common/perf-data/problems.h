// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "common/perf-data/losses.h"

namespace perfplug {

// All that a reading lost, skipped or found cut off.
struct Problems {
    // What was read, by which the rest is measured.
    uint64_t samples = 0, sample_bytes = 0; // without those that stand for unsampled time

    // Left out by the kernel, by perf or by us.
    uint64_t lost_records = 0;  // LOST: a ring buffer was full
    uint64_t lost_in_total = 0; // perf's own count of the same, at the end
    uint64_t lost_by_hardware = 0;
    uint64_t throttles = 0;
    uint64_t cut_map_lists = 0;
    uint64_t trace_bytes = 0;
    uint64_t unknown_records = 0;
    uint64_t oversized_records = 0;
    uint64_t late_records = 0;
    uint64_t unjoined_chains = 0;
    bool was_interrupted = false;

    // Damage to the file.
    uint64_t malformed_records = 0;
    uint64_t samples_without_event = 0;
    uint64_t lost_chunks = 0;
    uint64_t garbage_bytes = 0;
    uint64_t lost_chunk_bytes = 0, cut_bytes = 0; // as they were stored, perhaps compressed
    bool ends_in_a_record = false;
    bool ends_early = false;                  // by an unknown amount
    std::atomic<bool> has_lost_pages = false; // set by whichever thread misses them
    std::vector<std::string> damage;          // sentences; see add_damage()

    void add_damage(std::string sentence);
    bool is_damaged() const;
    std::vector<std::string> sentences(const Pace& pace) const;
};

} // namespace perfplug
