// SPDX-License-Identifier: MIT
// Our host and our plugins share one library, so these handles are its own classes.
#pragma once

#include "common/index/link-map.h"
#include "common/plugin/host.h"

namespace perfplug {

// Null without a binary, or for an architecture that we don't know.
inline const BinaryIndex* index_of(const perfplug_binary* binary) {
    return binary ? static_cast<const BinaryIndex*>(binary->index) : nullptr;
}

// Null if the host can't list the space's files.
inline const LinkMap* link_map_of(const Host& host, uint32_t space) {
    return static_cast<const LinkMap*>(host.link_map(space));
}

} // namespace perfplug
