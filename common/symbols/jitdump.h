// SPDX-License-Identifier: MIT
// The records of a jitdump, by version 2 of perf's specification, as a process of this machine
// writes them. The decoders throw OutOfBounds if their bytes are too few.
#pragma once

#include <vector>

#include "common/base/bytes.h"

namespace perfplug::jitdump {

// perf knows one by its name, in a mapping that is there only to be recorded.
bool is_named_as_dump(std::string_view path);

struct Header {
    static constexpr size_t least_size = 40;

    uint32_t size = 0;
    bool has_own_clock = false; // its times are a counter of the processor
};
// Throws an Error if it is no jitdump.
Header decode_header(Bytes bytes);

struct Record {
    enum class Kind : uint32_t { load, move, lines };
    // Of the start that all records have, and of the most that decode_record() reads.
    static constexpr size_t least_size = 16, most_read = 64;

    Kind kind{};
    uint32_t size = 0;
    uint64_t time = 0;
    uint64_t start = 0;                // of the code, for those three kinds
    uint64_t code_size = 0, index = 0; // for a load or a move
    uint64_t first_line_offset = 0;    // for lines: from `start`
};
uint32_t size_of_record(Bytes start);
Record decode_record(Bytes start);

// These two take a whole record.
struct Load {
    std::string_view name;
    Bytes code; // empty if it was left out
};
Load decode_load(Bytes record);

struct Line {
    uint64_t offset = 0; // from the code's start
    uint32_t number = 0;
    std::string_view file{};
};
std::vector<Line> decode_lines(Bytes record);

} // namespace perfplug::jitdump
