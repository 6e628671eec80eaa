// SPDX-License-Identifier: MIT
// A frameless leaf may find the frame pointer overwritten by a caller that no chain shows. This
// names the binary that is most likely to hold that caller.
#pragma once

#include "common/base/hash-map.h"
#include "common/repair/code-cache.h"

namespace perfplug {

class Suspects {
public:
    Suspects(Host host, CodeCache& codes) : host_(host), codes_(codes) {}

    // An inferred frame that stands for a whole binary, or PERFPLUG_NO_FRAME.
    FrameId in(const perfplug_chain& chain, FrameId leaf);

private:
    enum class Kind : uint8_t { program, c_library, library, absent };

    Kind kind_of(const perfplug_module& module);
    FrameId among_mapped(uint32_t space);
    FrameId stand_in(FrameId frame) const;

    Host host_;
    CodeCache& codes_;
    IdTable<std::optional<Kind>> kinds_; // by module
    HashMap<uint32_t, FrameId> by_leaf_module_;
    HashMap<uint64_t, FrameId> by_files_key_;
};

} // namespace perfplug
