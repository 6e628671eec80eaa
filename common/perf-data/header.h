// SPDX-License-Identifier: MIT
// What a recording says of itself, from a file's header or from the first records of a pipe.
#pragma once

#include <linux/perf_event.h>

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/perf-data/losses.h"

namespace perfplug {

struct Event {
    uint32_t index = 0;
    std::string name;       // as perf prints it; settled once the Reader has handed out a record
    perf_event_attr attr{}; // in our byte order
    std::vector<uint8_t> stored_attr; // all of it, in the recording's
    std::vector<uint64_t> ids;
};

struct Header {
    std::string path; // as the user gave it
    std::endian order = std::endian::native;
    bool is_pipe = false;
    std::deque<Event> events; // a pipe may add more at any time
    // By perf's HEADER_* number, in the recording's byte order; a pipe's tracing data is number 1.
    std::map<uint32_t, std::vector<uint8_t>> features;
    // Path to hex, from the header section and from BUILD_ID records so far. Host files only.
    std::map<std::string, std::string, std::less<>> build_ids;

    // The text of the perf maps that `perfplug record` kept, by their recorded paths.
    std::map<std::string, std::string, std::less<>> jit_maps;

    uint16_t machine = 0; // ELF's EM_*, or 0 if the recording doesn't say
    std::string kernel_release;
    std::string kcore_folder; // a --kcore recording's copies of kallsyms and modules
    bool is_repaired = false;
    Losses original; // what the recording lacked from which this one was repaired
};

} // namespace perfplug
