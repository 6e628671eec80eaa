// SPDX-License-Identifier: MIT
#pragma once

#include <linux/perf_event.h>
#include <perfplug/plugin.h>

#include "common/base/bytes.h"

namespace perfplug {

// The SIZE of --call-graph dwarf,SIZE, or 0.
inline uint32_t dump_size(const perfplug_event& event, std::endian order) {
    constexpr size_t offset = offsetof(perf_event_attr, sample_stack_user);
    if (event.attr_size < offset + sizeof(uint32_t)) return 0;
    return load<uint32_t>(static_cast<const uint8_t*>(event.attr) + offset, order);
}

} // namespace perfplug
