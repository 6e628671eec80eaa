// SPDX-License-Identifier: MIT
#include "common/perf-data/record-buffer.h"

namespace perfplug {
namespace {

// No perf will have this many types of record for a long time.
constexpr uint32_t implausible_type = 256;
// After damage, so many good headers in a row are taken for the real thing.
constexpr int headers_to_trust = 4;
// A smaller read isn't worth its system call.
constexpr size_t least_room = 4 << 10;

// Two types of record are followed by bytes that their header doesn't count.
uint64_t payload_size(Bytes record, std::endian order) {
    Cursor body = record_body(record, order);
    const uint32_t type = record_type(record.data(), order);
    if (type == RECORD_TRACING_DATA && body.remaining() >= sizeof(uint32_t)) return body.u32();
    if (type == RECORD_AUXTRACE && body.remaining() >= word_size) return body.u64();
    return 0;
}

} // namespace

Bytes RecordBuffer::next_slowly() {
    while (regain_step()) {
        const size_t available = end_ - at_;
        wanted_ = record_header_size;
        if (available < wanted_) break;
        const uint32_t type = record_type(at_, order_);
        wanted_ = record_size(at_, order_);
        if (type == 0 || type >= implausible_type || wanted_ < record_header_size) {
            state_ = State::searching;
            continue;
        }
        if (available < wanted_) break;
        const uint64_t payload = payload_size({at_, wanted_}, order_);
        if (payload > max_payload_size) {
            ++problems_->oversized_records;
            at_ += wanted_;
            to_skip_ = payload;
            state_ = State::skipping;
            continue;
        }
        wanted_ += payload;
        if (available < wanted_) break;
        return take(wanted_);
    }
    return {};
}

// False if that takes more bytes.
bool RecordBuffer::regain_step() {
    wanted_ = 0;
    if (state_ == State::skipping) {
        to_skip_ -= take(std::min<uint64_t>(to_skip_, end_ - at_)).size();
        if (to_skip_ > 0) return false;
    }
    if (state_ == State::searching) {
        Verdict verdict = Verdict::undecided;
        for (; at_ != end_ && (verdict = look_ahead()) == Verdict::garbage; ++at_)
            ++problems_->garbage_bytes;
        if (verdict != Verdict::records) return false;
    }
    state_ = State::in_step;
    return true;
}

RecordBuffer::Verdict RecordBuffer::look_ahead() {
    const size_t available = end_ - at_;
    size_t offset = 0;
    for (int count = 0; count < headers_to_trust; ++count) {
        if (is_closed_ && offset == available) break;
        wanted_ = offset + record_header_size;
        if (wanted_ > available) return is_closed_ ? Verdict::garbage : Verdict::undecided;
        const uint32_t type = record_type(at_ + offset, order_);
        const size_t size = record_size(at_ + offset, order_);
        if (!is_known_record(type) || size < record_header_size ||
            (is_kernel_record(type) && size % word_size != 0))
            return Verdict::garbage;
        offset += size;
    }
    return Verdict::records;
}

void RecordBuffer::lose_step() {
    at_ = end_;
    state_ = State::searching;
}

void RecordBuffer::move_to(std::unique_ptr<Block> window) {
    block_ = pool_->put_to_use(std::move(window));
    at_ = block_->bytes().data();
    end_ = at_ + block_->bytes().size();
}

std::span<uint8_t> RecordBuffer::room() {
    const size_t needed = std::max(wanted_, kept() + least_room);
    if (!block_ || at_ - block_->bytes().data() + needed > block_->bytes().size()) {
        // The spare room keeps a search from moving to a new block at every step.
        const size_t spare = needed > BlockPool::block_size / 2 ? BlockPool::block_size : 0;
        std::shared_ptr<Block> fresh = pool_->take(needed + spare);
        uint8_t* start = fresh->bytes().data();
        end_ = std::copy(at_, end_, start);
        at_ = start;
        block_ = std::move(fresh);
    }
    return block_->bytes().subspan(end_ - block_->bytes().data());
}

} // namespace perfplug
