// SPDX-License-Identifier: MIT
#pragma once

#include "common/repaired-file/live-name-writer.h"
#include "common/repaired-file/repaired-header.h"
#include "common/repaired-file/sample-rewriter.h"
#include "common/repaired-file/sampled-code.h"

namespace perfplug {

// The file format if the output can seek back to its start, where that has its header.
Writer::Format format_for(FILE* output);

// Writes the recording that the host is reading, with its repaired chains.
class RepairedCopy {
public:
    RepairedCopy(Host host, const perfplug_recording& recording, FILE* output,
                 Writer::Format format);

    void add(const perfplug_record& record);
    // Before finish(): keeps what the copy's own records would not tell of the lost samples.
    void keep_losses(const Losses& losses);
    // Stores the names of the sampled code, and says what was left out.
    void finish();

    // What add() would write for a sample record: nothing if it was dropped. It lasts until the
    // next call.
    Bytes repaired_sample(const perfplug_record& record);
    const SampleLayout& layout_of(Bytes sample) const;
    // Widens the span of the samples' times, for one who moves a sample.
    void include_time(uint64_t time);
    Headers& headers() { return headers_; }
    Writer& writer() { return writer_; }

private:
    void load_chain(const perfplug_stack* stack);
    void fill_in_sample_times();

    Host host_;
    Headers headers_;
    EventTable events_;
    SampleRewriter rewriter_;
    Writer writer_;
    LiveNameWriter live_names_{host_, writer_, headers_.repaired().order};
    std::optional<SampledCode>
        code_; // unless the input has its names, or the output no place for them
    RepairedChain chain_;
    uint64_t first_time_ = UINT64_MAX, last_time_ = 0;
    bool has_dropped_ = false, has_dropped_counts_ = false;
};

} // namespace perfplug
