// SPDX-License-Identifier: MIT
// Adds to perf's cache, in its layout: PATH/BUILD-ID/ENTRY, and a link to that folder by build id.
#pragma once

#include <string>

#include "common/base/bytes.h"

namespace perfplug::record {

struct CacheKey {
    std::string cache; // its folder
    std::string path;  // as recorded, or a name such as [vdso]
    std::string build_id;
    std::string entry; // "elf", "vdso" or "kallsyms"
};

bool is_cached(const CacheKey& key);
// Both throw an Error that names the cache's file.
void cache_file(const CacheKey& key, const std::string& source);
void cache_bytes(const CacheKey& key, Bytes bytes);

} // namespace perfplug::record
