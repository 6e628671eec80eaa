// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/byte-builder.h"
#include "common/perf-data/event-table.h"
#include "common/perf-data/repaired-chain.h"

namespace perfplug {

// Makes the record of a sample anew, around its repaired chain.
class SampleRewriter {
public:
    explicit SampleRewriter(std::endian order) : order_(order), record_(order) {}

    // `record` must be well-formed. `kept_fields` is the repaired event's sample_type. Shortens a
    // chain that no record could hold. The result lasts until the next call.
    Bytes rewrite(Bytes record, const SampleLayout& layout, uint64_t kept_fields,
                  RepairedChain& chain);
    // Likewise, where the chain is in an OffCpuPayload.
    Bytes rewrite_off_cpu(Bytes record, const SampleLayout& layout, RepairedChain& chain);

private:
    void encode_within(size_t most_words, RepairedChain& chain);

    std::endian order_;
    ByteBuilder record_;
    std::vector<uint64_t> words_;
};

} // namespace perfplug
