// SPDX-License-Identifier: MIT
#include "host/stacks/frame-classes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace perfplug {

FrameClass FrameClasses::ask_plugins(const perfplug_frame& frame, uint32_t space) const {
    uint64_t hash =
        uint32_t(frame.origin << 24 | frame.role << 16 | frame.context << 8) | frame.reason;
    if (keeps_places_apart_) hash |= uint64_t{frame.place} << 32;
    for (Plugin* plugin : plugins_) {
        if (!plugin->entry().classify) continue;
        uint64_t answer = frame.place;
        plugin->run(&perfplug_plugin::classify, &frame, space, &answer);
        const uint64_t both[] = {hash, answer};
        hash = XXH3_64bits(both, sizeof both);
    }
    return hash | 1;
}

} // namespace perfplug
