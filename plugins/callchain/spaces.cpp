// SPDX-License-Identifier: MIT
#include "plugins/callchain/spaces.h"

#include "common/plugin/linked-files.h"

namespace perfplug {
namespace {

void keep_each_file_once(std::vector<const perfplug_module*>& modules) {
    std::erase_if(modules, std::not_fn(is_linked_file));
    std::ranges::sort(modules, {}, &perfplug_module::id);
    modules.erase(std::unique(modules.begin(), modules.end()), modules.end());
}

} // namespace

ProcessCode::Files Spaces::files_of_current_space() {
    const std::span<const perfplug_mapping* const> mappings = host_.mappings(space_);
    Modules modules(mappings.size());
    std::ranges::transform(mappings, modules.begin(), &perfplug_mapping::module);
    return index_.files_of(modules, true);
}

// Null if the host can't list the space's files. They are listed only once a question leads out of
// a file, and whichever space is current then has the same key.
CallPaths* Spaces::paths_of_space(uint32_t space) {
    const uint64_t key = host_.files_key(space);
    std::unique_ptr<CallPaths>& paths = by_files_key_[key];
    if (!paths && key)
        paths = std::make_unique<CallPaths>([this] { return files_of_current_space(); });
    return paths.get();
}

CallPaths& Spaces::user_paths(const perfplug_chain& chain) {
    if (std::exchange(space_, chain.space) != chain.space) space_paths_ = paths_of_space(space_);
    if (space_paths_) return *space_paths_;

    // The chain's own files are all that we know.
    Modules modules;
    for (const FrameId frame : std::span(chain.frames, chain.count))
        modules.push_back(host_.frame(frame).module);
    keep_each_file_once(modules);
    std::unique_ptr<CallPaths>& paths = by_modules_[modules];
    if (!paths)
        paths = std::make_unique<CallPaths>(
            [this, modules] { return index_.files_of(modules, false); });
    return *paths;
}

std::optional<uint64_t> Spaces::address_of(Site site, const perfplug_chain& chain) {
    for (const FrameId id : std::span(chain.frames, chain.count)) {
        const perfplug_frame& frame = host_.frame(id);
        if (uint64_t address = 0; codes_.of(host_.binary(frame, address)) == site.code && address)
            return frame.address - address + site.address;
    }
    const std::optional<uint64_t> offset = site.code->elf().offset_of_address(site.address);
    if (!offset) return std::nullopt;
    const auto holds_site = [&](const perfplug_mapping* mapping) {
        return mapping && *offset - mapping->offset < mapping->end - mapping->start &&
               is_linked_file(mapping->module) && codes_.of(*mapping->module) == site.code;
    };
    // A JIT makes a new space with each mapping, while its libraries stay where they were.
    uint64_t& start = last_mapping_starts_[site.code];
    const perfplug_mapping* mapping = host_.mapping_at(chain.space, start);
    if (!holds_site(mapping)) {
        const auto all = host_.mappings(chain.space);
        const auto found = std::ranges::find_if(all, holds_site);
        if (found == all.end()) return std::nullopt;
        mapping = *found;
    }
    start = mapping->start;
    return start + *offset - mapping->offset;
}

FrameId Spaces::frame_for(const InferredFrame& inferred, perfplug_reason reason,
                          const perfplug_chain& chain, unsigned context) {
    const auto [entry, is_new] =
        frames_.try_emplace({&inferred, uint64_t{chain.space} << 8 | reason}, PERFPLUG_NO_FRAME);
    if (const std::optional<uint64_t> address =
            is_new ? address_of(inferred.site, chain) : std::nullopt) {
        const perfplug_role role =
            inferred.is_return_address ? PERFPLUG_RETURN_ADDRESS : PERFPLUG_FUNCTION;
        entry->second = host_.derive(host_.frame_at(chain.space, *address, int(context), role),
                                     PERFPLUG_INFERRED, reason);
    }
    return entry->second;
}

} // namespace perfplug
