// SPDX-License-Identifier: MIT
// Ties address spaces to the call paths of their binaries, which processes with the same binaries
// share, and turns what those infer back into frames.
#pragma once

#include <memory>

#include "common/base/hash-map.h"
#include "common/repair/call-paths.h"
#include "plugins/callchain/file-index.h"

namespace perfplug {

class Spaces {
public:
    Spaces(Host host, CodeCache& codes) : host_(host), codes_(codes) {}

    CallPaths& user_paths(const perfplug_chain& chain);
    CallPaths& kernel_paths() { return kernel_paths_; }

    // PERFPLUG_NO_FRAME if its binary isn't mapped after all.
    FrameId frame_for(const InferredFrame& inferred, perfplug_reason reason,
                      const perfplug_chain& chain, unsigned context);

private:
    using Modules = std::vector<const perfplug_module*>;

    ProcessCode::Files files_of_current_space();
    CallPaths* paths_of_space(uint32_t space);
    std::optional<uint64_t> address_of(Site site, const perfplug_chain& chain);

    Host host_;
    CodeCache& codes_;
    FileIndex index_{codes_};
    CallPaths kernel_paths_{[] { return ProcessCode::Files::of({}, true); }};
    HashMap<uint64_t, std::unique_ptr<CallPaths>> by_files_key_;
    HashMap<Modules, std::unique_ptr<CallPaths>> by_modules_;
    HashMap<const BinaryIndex*, uint64_t> last_mapping_starts_;
    uint32_t space_ = 0; // of the current chain
    CallPaths* space_paths_ = nullptr;
    HashMap<std::pair<const InferredFrame*, uint64_t>, FrameId> frames_; // and space and reason
};

} // namespace perfplug
