// SPDX-License-Identifier: MIT
// A frameless leaf may find the frame pointer overwritten by a caller that no chain shows. This
// names the binary that is most likely to hold that caller.
#pragma once

#include <deque>

#include "plugins/callchain/spaces.h"

namespace perfplug {

class Suspects {
public:
    Suspects(Host host, Spaces& spaces) : host_(host), spaces_(spaces) {}

    // An inferred frame that stands for a whole binary, or PERFPLUG_NO_FRAME.
    FrameId in(const perfplug_chain& chain, Site leaf);

private:
    Host host_;
    Spaces& spaces_;
    MemoMap<const LinkMap*, const BinaryIndex*> by_link_map_;
    HashMap<const BinaryIndex*, FrameId> stand_ins_;
    std::deque<InferredFrame> places_; // of those
};

} // namespace perfplug
