// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <thread>

#include "common/base/text.h"
#include "common/plugin/host.h"

namespace perfplug {

// How many a plugin may use: -j, or else one for each core.
inline unsigned thread_count(const Host& host) {
    const unsigned cores = std::max(std::thread::hardware_concurrency(), 1U);
    const char* given = host.option("jobs");
    return std::clamp(parse_number<unsigned>(given ? trim(given) : "").value_or(cores), 1U, cores);
}

} // namespace perfplug
