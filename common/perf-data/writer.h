// SPDX-License-Identifier: MIT
#pragma once

#include <bitset>
#include <cstdio>

#include "common/perf-data/byte-builder.h"
#include "common/perf-data/header.h"

namespace perfplug {

struct WriteFailed : Error {
    explicit WriteFailed(int error_number);
};

// Writes a recording as one uncompressed file or pipe, which perf 6.1 and later can read.
// Failures are thrown as an Error.
class Writer {
public:
    // A file must be seekable, and at its start.
    enum class Format : uint8_t { file, pipe };

    // The byte order, events and sections come from `header`, which may gain more of the last two.
    Writer(FILE* output, Format format, const Header& header);

    // A record that stands for a part of the header only says that `header` has gained it.
    void write(Bytes record);
    void finish();
    // For a file that can't grow, after a WriteFailed: its last records make room for the sections.
    void finish_without_growing();

    uint64_t size() const { return position_; }

    // A sentence on each thing that this format, or perf, has no place for.
    std::vector<std::string> omissions() const;

private:
    void put(Bytes bytes);
    void send_header();
    void send_build_ids(Bytes section);
    void send_feature(uint32_t number, Bytes section);
    void send_names();
    void put_events();
    std::map<uint32_t, Bytes> final_sections();
    void put_sections(const std::map<uint32_t, Bytes>& sections);
    void put_start(uint64_t data_size, const std::map<uint32_t, Bytes>& sections);

    FILE* output_;
    Format format_;
    const Header* header_;
    ByteBuilder record_;
    uint64_t position_ = 0;
    size_t events_written_ = 0;

    // Of a pipe.
    std::bitset<feature_bit_count> features_sent_;

    // Of a file.
    uint64_t attr_entry_size_ = 0, attrs_offset_ = 0, data_offset_ = 0;
    std::vector<uint8_t> build_ids_, all_build_ids_; // from records; with the header's before them
    std::vector<uint64_t> cuts_;                     // some of the places where a record ends
    std::vector<uint64_t> trace_index_; // an offset and a size for each AUXTRACE record

    uint64_t omitted_records_ = 0;
    std::vector<uint32_t> omitted_features_;
};

} // namespace perfplug
