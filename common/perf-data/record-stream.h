// SPDX-License-Identifier: MIT
#pragma once

#include <zstd.h>

#include "common/base/handle.h"
#include "common/perf-data/input.h"
#include "common/perf-data/record-buffer.h"

namespace perfplug {

// The records of one file or pipe as they are stored, but decompressed.
class RecordStream {
public:
    // The streams of one recording, `stream_count` in all, share a budget of memory.
    RecordStream(RecordingInput input, std::endian order, size_t stream_count, BlockPool& pool,
                 Problems& problems);

    // Nothing when it is time to refill().
    Bytes next() {
        const Bytes record = (is_unpacking_ ? unpacked_ : stored_).next();
        return record.empty() || is_chunk(record) ? next_slowly(record) : record;
    }
    const std::shared_ptr<Block>& block() const {
        return (is_unpacking_ ? unpacked_ : stored_).block();
    }

    // Whether refill() might have to wait for a writer.
    bool may_block() const { return !is_unpacking_ && !input_.is_seekable(); }
    // False at the end.
    bool refill();

    const RecordingInput& input() const { return input_; }

private:
    bool is_chunk(Bytes record) const {
        const uint32_t type = record_type(record.data(), order_);
        return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
    }
    Bytes next_slowly(Bytes record);
    void start_chunk(Bytes record);
    void unpack();
    void lose_chunk();
    bool move_window();
    void note_the_end();

    RecordingInput input_;
    std::endian order_;
    int history_bits_; // that zstd may keep
    bool is_alone_;
    Problems* problems_;
    RecordBuffer stored_, unpacked_;
    Handle<ZSTD_DCtx, ZSTD_freeDCtx> zstd_;
    ZSTD_inBuffer chunk_{};
    bool is_unpacking_ = false, has_output_left_ = false, is_closed_ = false;
};

} // namespace perfplug
