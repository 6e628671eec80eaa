// SPDX-License-Identifier: MIT
#include "plugins/callchain/spaces.h"

#include "common/plugin/linked-files.h"

namespace perfplug {

// For a host that can't list a space's files.
const CallPaths& Spaces::paths_of_own_files(const perfplug_chain& chain) const {
    LinkMap::Files files;
    for (const FrameId frame : std::span(chain.frames, chain.count))
        if (const perfplug_module* module = host_.frame(frame).module; is_linked_file(module))
            if (const BinaryIndex* index = index_of(host_.binary(*module));
                index && !std::ranges::count(files, index))
                files.push_back(index);
    return by_own_files_.get(files, [&] { return ListedPaths{{files, false}}; }).paths;
}

const CallPaths& Spaces::user_paths(const perfplug_chain& chain) {
    if (std::exchange(space_, chain.space) != chain.space) {
        const LinkMap* map = link_map_of(host_, space_);
        space_paths_ = map ? &by_link_map_.get(map, [&] { return CallPaths(*map); }) : nullptr;
    }
    return space_paths_ ? *space_paths_ : paths_of_own_files(chain);
}

std::optional<uint64_t> Spaces::address_by_chain(Site site, const perfplug_chain& chain) const {
    for (const FrameId id : std::span(chain.frames, chain.count)) {
        const perfplug_frame& frame = host_.frame(id);
        if (uint64_t address = 0; index_of(host_.binary(frame, address)) == site.code && address)
            return frame.address - address + site.address;
    }
    return std::nullopt;
}

std::optional<uint64_t> Spaces::address_by_mapping(Site site, uint32_t space) {
    const std::optional<uint64_t> offset = site.code->elf().offset_of_address(site.address);
    if (!offset) return std::nullopt;
    const auto holds_site = [&](const perfplug_mapping* mapping) {
        return mapping && *offset - mapping->offset < mapping->end - mapping->start &&
               is_linked_file(mapping->module) &&
               index_of(host_.binary(*mapping->module)) == site.code;
    };
    // A JIT makes a new space with each mapping, while its libraries stay where they were.
    uint64_t& start = last_mapping_starts_[site.code];
    const perfplug_mapping* mapping = host_.mapping_at(space, start);
    if (!holds_site(mapping)) {
        const auto all = host_.mappings(space);
        const auto found = std::ranges::find_if(all, holds_site);
        if (found == all.end()) return std::nullopt;
        mapping = *found;
    }
    start = mapping->start;
    return start + *offset - mapping->offset;
}

FrameId Spaces::frame_for(const InferredFrame& inferred, perfplug_reason reason,
                          const perfplug_chain& chain, unsigned context) {
    const auto [known, is_new] =
        frames_.try_emplace({&inferred, uint64_t{chain.space} << 8 | reason}, PERFPLUG_NO_FRAME);
    if (!is_new) return known->second;
    std::optional<uint64_t> address = address_by_chain(inferred.site, chain);
    if (!address) address = address_by_mapping(inferred.site, chain.space);
    if (address) {
        const perfplug_role role =
            inferred.is_return_address ? PERFPLUG_RETURN_ADDRESS : PERFPLUG_FUNCTION;
        known->second = host_.derive(host_.frame_at(chain.space, *address, int(context), role),
                                     PERFPLUG_INFERRED, reason);
    }
    return known->second;
}

} // namespace perfplug
