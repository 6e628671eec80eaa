// SPDX-License-Identifier: MIT
// Seeded recordings, for tests of what must hold for any.
#pragma once

#include "common/base/file.h"
#include "common/perf-data/reader.h"
#include "common/perf-data/writer.h"

namespace perfplug::test {

// A record, with what a reader should make of it.
struct Seen {
    std::vector<uint8_t> data;
    uint32_t type = 0;
    uint64_t time = 0, period = 0;
    std::vector<uint64_t> chain;

    bool operator==(const Seen&) const = default;
};

// Several processors' buffers, drained round by round, with late and untimed records among them.
// The seed picks the byte order too.
struct RandomRecording {
    RandomRecording(unsigned seed, size_t rounds);
    std::vector<uint8_t> stored_as(Writer::Format format) const;

    Header header;
    std::vector<Seen> records; // as stored
};

class MemoryFile {
public:
    explicit MemoryFile(Bytes content);
    std::string path() const;

private:
    FileDescriptor file_;
};

// Without the records that stand for a pipe's header.
std::vector<Seen> read_records(Reader& reader);

} // namespace perfplug::test
