// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/input.h"
#include "common/perf-data/problems.h"
#include "common/perf-data/records.h"

namespace perfplug {

// Fills in a Header from a file's sections, or from the records that stand for them in a pipe.
class HeaderBuilder {
public:
    static constexpr size_t max_id_count = 1 << 22;
    static constexpr size_t max_build_id_bytes = 64 << 20;
    static constexpr size_t max_feature_bytes = 256 << 20; // of all sections together

    HeaderBuilder(Header& header, Problems& problems) : header_(&header), problems_(&problems) {}

    // Throws an Error past the limits.
    void add_event(Bytes stored_attr, Bytes ids);
    bool has_room_for_feature(uint64_t size) const {
        return size <= max_feature_bytes - feature_bytes_;
    }
    void add_feature(uint32_t number, std::vector<uint8_t> bytes);
    void note_unusable_feature(uint32_t number);
    void apply(const Record& record);

    // Names the events that have no name yet. From now on, no name changes.
    void settle_names();

private:
    void interpret_feature(uint32_t number, Bytes bytes);
    void learn_tracepoint_names(Bytes section);
    void add_build_id(Cursor& cursor);
    void name_by_position(Bytes section);
    void rename(Cursor& update);

    Header* header_;
    Problems* problems_;
    std::map<uint64_t, std::string> tracepoint_names_;
    std::map<uint64_t, uint32_t> events_by_id_;
    size_t id_count_ = 0, feature_bytes_ = 0, build_id_bytes_ = 0, settled_count_ = 0;
};

// Opens the file, folder or pipe at header.path, and reads what stands outside its records. Gives
// each of its files, ready at the first record. Throws an Error if it is no usable recording.
std::vector<RecordingInput> open_recording(Header& header, HeaderBuilder& builder,
                                           Problems& problems, const StopRequests& stop);
// Likewise for a pipe that is open already, and whose header is all in its records.
std::vector<RecordingInput> open_pipe(int descriptor, Header& header, const StopRequests& stop);

} // namespace perfplug
