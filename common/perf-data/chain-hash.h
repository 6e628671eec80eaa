// SPDX-License-Identifier: MIT
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/perf-data/records.h"

namespace perfplug {

// Sets the sample's `user_leaf` and `parts_hash` from its chain.
inline void hash_parts(Sample& sample) {
    const std::span<const uint64_t> chain = sample.chain;
    const size_t marker = std::ranges::find(chain, PERF_CONTEXT_USER) - chain.begin();
    const bool has_leaf = marker + 1 < chain.size() && chain[marker + 1] < PERF_CONTEXT_MAX;
    sample.user_leaf = has_leaf ? chain[marker + 1] : 0;
    const auto kernel_part = chain.first(has_leaf ? marker : chain.size());
    const auto callers = chain.subspan(has_leaf ? marker + 2 : chain.size());

    XXH128_hash_t hash = XXH3_128bits(callers.data(), callers.size_bytes());
    if (!kernel_part.empty()) {
        const XXH128_hash_t kernel = XXH3_128bits(kernel_part.data(), kernel_part.size_bytes());
        hash = {hash.low64 + kernel.high64, hash.high64 - kernel.low64};
    }
    sample.parts_hash[0] = hash.low64;
    sample.parts_hash[1] = hash.high64 + has_leaf;
}

} // namespace perfplug
