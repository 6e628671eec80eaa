// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "common/base/prefetch.h"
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

    // Null at the end of what can be read. The record lasts until the next call. Throws an Error if
    // the file shrinks meanwhile.
    const Record* next() {
        if (next_ == end_ && !take_batch()) return nullptr;
        if (!is_kernel_record(next_->type)) [[unlikely]]
            update_header(*next_);
        prefetch();
        return next_++;
    }
    // Like next(), but a sample comes with those that directly follow it, up to `most` in all.
    std::span<const Record> next_run(ptrdiff_t most) {
        const Record* first = next();
        if (!first) return {};
        const Record* last =
            first->type == PERF_RECORD_SAMPLE ? first + std::min(most, end_ - first) : next_;
        while (next_ != last && next_->type == PERF_RECORD_SAMPLE) ++next_;
        return {first, next_};
    }

    // Those that next() will give, as far as they are at hand.
    std::span<const Record> upcoming() const { return {next_, end_}; }

    // From 0 to 1; negative for a pipe.
    double progress() const;
    // After the last record: a sentence on each thing that was lost, skipped or cut off.
    std::vector<std::string> problems() const;
    // Whether some of those are damage to the file, not just what the kernel or we left out.
    bool is_damaged() const;
    // After the last record.
    Losses losses() const;

private:
    struct State;

    // Another core wrote the batch, so each first look at it would wait for memory.
    void prefetch() const {
        constexpr ptrdiff_t sample_distance = 32, record_distance = 48;
        if (end_ - next_ <= record_distance) return;
        prefetch_line(next_ + record_distance);
        if (const Sample* sample = next_[sample_distance].samples.data())
            prefetch_lines(sample, sizeof *sample);
    }
    bool take_batch();
    void update_header(const Record& record);

    std::unique_ptr<State> state_;
    const Record *next_ = nullptr, *end_ = nullptr;
};

} // namespace perfplug
