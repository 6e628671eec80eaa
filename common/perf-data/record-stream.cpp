// SPDX-License-Identifier: MIT
#include "common/perf-data/record-stream.h"

#include <zstd_errors.h>

namespace perfplug {
namespace {

// zstd's history: enough for perf's highest level, but 2 GiB for all files of a folder together.
int history_bits_for(size_t file_count) {
    constexpr int most_for_one = 27, most_for_all = 31;
    return std::min(most_for_one, most_for_all - static_cast<int>(std::bit_width(file_count - 1)));
}

} // namespace

RecordStream::RecordStream(RecordingInput input, std::endian order, size_t stream_count,
                           BlockPool& pool, Problems& problems)
    : input_(std::move(input)),
      order_(order),
      history_bits_(history_bits_for(stream_count)),
      is_alone_(stream_count == 1),
      problems_(&problems),
      stored_(order, pool, problems),
      unpacked_(order, pool, problems) {}

// `record` is a chunk, or nothing because the current buffer has run dry.
Bytes RecordStream::next_slowly(Bytes record) {
    for (;; record = (is_unpacking_ ? unpacked_ : stored_).next()) {
        if (record.empty()) {
            if (!is_unpacking_ || has_output_left_) return {};
            is_unpacking_ = false;
        } else if (!is_chunk(record)) {
            return record;
        } else if (is_unpacking_) {
            ++problems_->malformed_records;
        } else {
            start_chunk(record);
        }
    }
}

// One zstd stream runs through all chunks. The second type has a length, because it is padded.
void RecordStream::start_chunk(Bytes record) {
    if (!zstd_) {
        zstd_.reset(ZSTD_createDCtx());
        if (!zstd_) throw std::bad_alloc();
        ZSTD_DCtx_setParameter(zstd_.get(), ZSTD_d_windowLogMax, history_bits_);
    }
    Cursor body = record_body(record, order_);
    try {
        const bool has_length = record_type(record.data(), order_) == RECORD_COMPRESSED2;
        const Bytes data = has_length ? body.take(body.u64()) : body.rest();
        chunk_ = {data.data(), data.size(), 0};
        is_unpacking_ = has_output_left_ = !data.empty();
    } catch (const OutOfBounds&) {
        chunk_ = {record.data(), record.size(), 0};
        lose_chunk();
    }
}

// Later chunks build on this one, so they fail too, until one begins a new frame.
void RecordStream::lose_chunk() {
    ++problems_->lost_chunks;
    problems_->lost_chunk_bytes += chunk_.size - chunk_.pos;
    ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);
    unpacked_.lose_step();
    has_output_left_ = false;
}

void RecordStream::unpack() {
    // zstd hands out nothing from a call that fails, so don't let one call cover too much.
    constexpr size_t largest_step = 16 << 10;
    const std::span<uint8_t> room = unpacked_.room();
    ZSTD_outBuffer output{room.data(), std::min(room.size(), largest_step), 0};
    const size_t result = ZSTD_decompressStream(zstd_.get(), &output, &chunk_);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        problems_->add_damage(
            fmt::format("its compression needs a window above the limit of {} MiB for each file; "
                        "record with a lower --compression-level",
                        (1 << history_bits_) >> 20));
    if (ZSTD_isError(result)) return lose_chunk();
    unpacked_.added(output.pos);
    has_output_left_ = chunk_.pos < chunk_.size || output.pos == output.size;
}

// Most of a stack dump is never looked at, so copying it would take longer than unwinding it.
bool RecordStream::move_window() {
    if (!is_alone_ || problems_->has_lost_pages) return false;
    std::unique_ptr<Block> window =
        input_.map(stored_.kept(), BlockPool::window_size, problems_->has_lost_pages);
    if (!window) return false;
    stored_.move_to(std::move(window));
    return true;
}

bool RecordStream::refill() {
    if (is_unpacking_) {
        unpack();
        return true;
    }
    if (is_closed_) {
        note_the_end();
        return false;
    }
    if (move_window()) return true;
    size_t size = 0;
    try {
        size = input_.read(stored_.room());
    } catch (const Error& error) {
        problems_->add_damage(fmt::format("could not read to the end of {}", error.what()));
        problems_->ends_early = true;
    }
    stored_.added(size);
    is_closed_ = size == 0;
    if (is_closed_) stored_.close();
    return true;
}

void RecordStream::note_the_end() {
    if (input_.was_interrupted()) {
        problems_->was_interrupted = true;
    } else if (stored_.holds_part_of_a_record() || unpacked_.holds_part_of_a_record()) {
        problems_->add_damage("the data is cut off in the middle of a record, which is lost");
        problems_->ends_in_a_record = true;
    }
}

} // namespace perfplug
