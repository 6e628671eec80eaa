// SPDX-License-Identifier: MIT
// Ties address spaces to the call paths of their binaries, which processes with the same binaries
// share, and turns what those infer back into frames.
#pragma once

#include "common/plugin/index.h"
#include "common/repair/call-paths.h"

namespace perfplug {

class Spaces {
public:
    explicit Spaces(Host host) : host_(host) {}

    const CallPaths& user_paths(const perfplug_chain& chain);
    const CallPaths& kernel_paths() const { return kernel_.paths; }

    // PERFPLUG_NO_FRAME if its binary isn't mapped after all.
    FrameId frame_for(const InferredFrame& inferred, perfplug_reason reason,
                      const perfplug_chain& chain, unsigned context);

private:
    struct ListedPaths {
        ListedFiles files;
        CallPaths paths{files};
    };

    const CallPaths& paths_of_own_files(const perfplug_chain& chain) const;
    std::optional<uint64_t> address_by_chain(Site site, const perfplug_chain& chain) const;
    std::optional<uint64_t> address_by_mapping(Site site, uint32_t space);

    Host host_;
    ListedPaths kernel_{{{}, true}};
    MemoMap<const LinkMap*, CallPaths> by_link_map_;
    MemoMap<LinkMap::Files, ListedPaths> by_own_files_;
    HashMap<const BinaryIndex*, uint64_t> last_mapping_starts_;
    uint32_t space_ = 0; // of the latest chain
    const CallPaths* space_paths_ = nullptr;
    HashMap<std::pair<const InferredFrame*, uint64_t>, FrameId> frames_; // and space and reason
};

} // namespace perfplug
