// SPDX-License-Identifier: MIT
// The buffers that records are read into, and then stay in.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "common/base/guarded-mapping.h"

namespace perfplug {

// Memory to read into, or a window on a file.
class Block {
public:
    explicit Block(size_t size)
        : words_(std::make_unique_for_overwrite<uint64_t[]>(size / sizeof(uint64_t) + 1)),
          bytes_(reinterpret_cast<uint8_t*>(words_.get()), size) {}
    Block(const FileDescriptor& file, uint64_t offset, size_t size,
          std::atomic<bool>& has_lost_pages)
        : window_(std::in_place, file, offset, size, has_lost_pages), bytes_(window_->bytes()) {}

    std::span<uint8_t> bytes() const { return bytes_; }
    void populate() const { window_->populate(); }
    bool is_window() const { return window_.has_value(); }

private:
    std::unique_ptr<uint64_t[]> words_;
    std::optional<GuardedMapping> window_;
    std::span<uint8_t> bytes_;
};

using Blocks = std::vector<std::unique_ptr<Block>>;

// A block is in use while it is filled or has records in the order queue. It then retires: the
// batch being made takes it, because it and earlier batches point into it. It is free again when
// that batch has been consumed. Thus nothing is counted for each record.
class BlockPool {
public:
    static constexpr size_t block_size = 256 << 10, window_size = 1 << 20;

    // The pool must outlive the block.
    std::shared_ptr<Block> take(size_t least_size) {
        std::unique_ptr<Block> block;
        if (least_size > block_size || free_.empty()) {
            block = std::make_unique<Block>(std::max(least_size, block_size));
        } else {
            block = std::move(free_.back());
            free_.pop_back();
        }
        return put_to_use(std::move(block));
    }
    std::shared_ptr<Block> put_to_use(std::unique_ptr<Block> block) {
        bytes_in_use_ += block->bytes().size();
        return {block.release(), [this](Block* unused) { retire(unused); }};
    }

    size_t bytes_in_use() const { return bytes_in_use_; }
    size_t bytes_retired() const { return bytes_retired_; }

    // `blocks` is empty before the first of these, and after the second.
    void hand_retired_to(Blocks& blocks) {
        blocks.swap(retired_);
        bytes_retired_ = 0;
    }
    void reuse(Blocks& blocks) {
        for (std::unique_ptr<Block>& block : blocks)
            if (!block->is_window() && block->bytes().size() == block_size)
                free_.push_back(std::move(block));
        blocks.clear();
    }

private:
    void retire(Block* block) {
        bytes_in_use_ -= block->bytes().size();
        bytes_retired_ += block->bytes().size();
        retired_.emplace_back(block);
    }

    Blocks free_, retired_;
    size_t bytes_in_use_ = 0, bytes_retired_ = 0;
};

} // namespace perfplug
