// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "common/perf-data/record-parser.h"

namespace perfplug {

// Holds copies of the samples whose user stack the kernel sends later, until it has come. The
// copies keep a thread that sleeps for long from pinning the blocks that were read meanwhile.
class DeferredChains {
public:
    static constexpr size_t max_bytes_held = 32 << 20;

    explicit DeferredChains(Problems& problems) : problems_(&problems) {}

    // Releases the sample at once if its chain has come already.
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
    struct UserChain {
        std::vector<uint8_t> words;
        uint64_t cookie = 0;
    };
    using ByThread = std::multimap<int32_t, Held>;

    const UserChain* find_chain(int32_t tid, uint64_t cookie) const;
    void release(ByThread::iterator first, ByThread::iterator last);

    Problems* problems_;
    ByThread held_;
    uint64_t arrivals_ = 0;
    size_t bytes_held_ = 0;
    std::vector<ByThread::node_type> released_; // the earliest last
    ByThread::node_type spare_;                 // saves most samples an allocation

    // The kernel sends one chain for each entry into it, but may take more samples before it
    // leaves.
    std::map<int32_t, UserChain> latest_; // by thread
    size_t bytes_of_latest_ = 0;
};

} // namespace perfplug
