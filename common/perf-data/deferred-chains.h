// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <optional>

#include "common/perf-data/record-parser.h"

namespace perfplug {

// Holds copies of the samples whose user stack the kernel sends later, until it has come. The
// copies keep a thread that sleeps for long from pinning the blocks that were read meanwhile.
class DeferredChains {
public:
    static constexpr size_t max_bytes_held = 32 << 20;

    explicit DeferredChains(Problems& problems) : problems_(&problems) {}

    void hold(Bytes sample, const RecordParser::Deferral& awaited);
    // Releases the samples of one thread.
    void resolve(const RecordParser::Deferral& brought);
    // Releases all samples as they are. False if there were none.
    bool give_up();

    bool has_released() const { return !released_.empty(); }
    void add_next_released(RecordParser& parser, Batch& batch);

private:
    struct Held {
        std::vector<uint8_t> sample;
        uint64_t cookie = 0, arrival = 0;
    };
    using ByThread = std::multimap<int32_t, Held>;

    void release(ByThread::iterator first, ByThread::iterator last);

    Problems* problems_;
    ByThread held_;
    uint64_t arrivals_ = 0;
    size_t bytes_held_ = 0;
    std::vector<ByThread::node_type> released_; // the earliest last
    ByThread::node_type spare_;                 // saves most samples an allocation

    std::optional<uint64_t> cookie_;
    std::vector<uint8_t> user_chain_;
};

} // namespace perfplug
