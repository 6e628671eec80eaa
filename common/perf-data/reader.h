// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "common/base/workers.h"
#include "common/perf-data/format.h"
#include "common/perf-data/records.h"

namespace perfplug {

// Reads a perf.data file, folder or pipe, and hands out its records in time order.
class Reader {
public:
    struct Options {
        Workers* workers = nullptr; // to read ahead
        // Set by a signal handler: end the input here, or a pipe once its writer is done or quiet.
        const std::atomic<bool>* interrupted = nullptr;
        int descriptor = -1; // of a pipe to read instead, which the path then only names
        std::vector<std::string> command_line{}; // unless empty, replaces the recorded one
    };

    // "-" is standard input. Reads all that precedes the first sample, so that the header is
    // whole; throws an Error if there is nothing to use.
    Reader(const std::string& path, Options options);
    ~Reader();

    const Header& header() const;

    // Null at the end of what can be read. The record lasts until the next call.
    const Record* next() {
        if (next_ == end_ && !take_batch()) return nullptr;
        if (!is_kernel_record(next_->type)) [[unlikely]]
            update_header(*next_);
        prefetch();
        return next_++;
    }
    // A sample that next() will soon hand out, or null: for prefetching.
    const Sample* upcoming(ptrdiff_t distance) const {
        if (end_ - next_ <= distance || next_[distance].samples.empty()) return nullptr;
        return next_[distance].samples.data();
    }

    // From 0 to 1; negative for a pipe.
    double progress() const;
    // After the last record: a sentence on each thing that was lost, skipped or cut off.
    std::vector<std::string> problems() const;
    // Whether some of those are damage to the file, not just what the kernel or we left out.
    bool is_damaged() const;

private:
    struct State;

    // Another core wrote the batch, so each first look at it would wait for memory.
    [[gnu::always_inline]] void prefetch() const {
        constexpr ptrdiff_t sample_distance = 24, record_distance = 40, line = 64;
        if (end_ - next_ <= record_distance) return;
        __builtin_prefetch(next_ + record_distance);
        const auto* sample = reinterpret_cast<const char*>(next_[sample_distance].samples.data());
        for (size_t at = 0; sample && at < sizeof(Sample); at += line)
            __builtin_prefetch(sample + at);
    }
    bool take_batch();
    void update_header(const Record& record);

    std::unique_ptr<State> state_;
    const Record *next_ = nullptr, *end_ = nullptr;
};

} // namespace perfplug
