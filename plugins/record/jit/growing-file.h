// SPDX-License-Identifier: MIT
// A file that another process appends to. A perf map has no times, so we note how long it was when.
#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "common/base/file.h"

namespace perfplug::record {

// Any thread may use it.
class GrowingFile {
public:
    // What the file has gained up to this size was written after this monotonic time.
    struct Growth {
        uint64_t size = 0, after = 0;
    };

    explicit GrowingFile(FileDescriptor file) : file_(std::move(file)) {}

    int descriptor() const { return file_.get(); }
    // As many of those bytes as it has.
    std::string read(uint64_t position, size_t size) const {
        return read_at(file_, position, size);
    }

    void measure();
    // Since the last call, and up to now.
    std::vector<Growth> take_growth();

private:
    FileDescriptor file_;
    std::mutex mutex_;
    uint64_t size_ = 0, measured_at_ = 0;
    std::vector<Growth> growth_;
};

// Measures files every few milliseconds, however far unwinding has fallen behind.
class GrowthWatch {
public:
    // Gives how many it has been given.
    uint64_t add(const std::shared_ptr<GrowingFile>& file);

private:
    size_t measure_all();

    std::mutex mutex_;
    std::vector<std::weak_ptr<GrowingFile>> files_;
    uint64_t added_ = 0;
    std::jthread thread_; // from the first file on
};

} // namespace perfplug::record
