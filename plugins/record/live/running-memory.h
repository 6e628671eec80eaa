// SPDX-License-Identifier: MIT
#pragma once

#include <sys/uio.h>

#include <atomic>

#include "common/runtimes/process-memory.h"

namespace perfplug::record {

// Reading takes the right to trace the process, but neither stops nor signals it.
class RunningMemory final : public ProcessMemory {
public:
    explicit RunningMemory(int32_t pid) : pid_(pid), task_(pid) {}

    // For when the main thread has exited.
    void note_thread(int32_t tid) { task_ = tid; }
    size_t read_some(uint64_t address, std::span<uint8_t> into) const override;
    size_t read_pieces(std::span<const Piece> pieces) const override;
    std::vector<std::pair<uint64_t, uint64_t>> shared_ranges() const override;
    // The latest read showed this.
    bool is_forbidden() const { return error_ == EPERM; }
    bool has_exited() const { return error_ == ESRCH; }

private:
    size_t read(std::span<const iovec> ours, std::span<const iovec> theirs) const;

    int32_t pid_;
    std::atomic<int32_t> task_;
    mutable std::atomic<int> error_ = 0;
};

} // namespace perfplug::record
