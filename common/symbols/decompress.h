// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace perfplug {

// Whether data that starts like this is for decompress().
bool is_compressed_data(std::string_view start);

// Unpacks xz, zstd or gzip data, as MiniDebugInfo and kernel modules come, up to 512 MiB. Throws an
// Error that starts with `name`.
std::vector<uint8_t> decompress(Bytes packed, const std::string& name);

} // namespace perfplug
