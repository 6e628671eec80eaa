// SPDX-License-Identifier: MIT
#include "plugins/callchain/spaces.h"

namespace perfplug {
namespace {

// Only a file can define what another one imports.
bool is_file(const perfplug_module* module) {
    return module && module->kind == PERFPLUG_MODULE_USER && module->name[0] == '/';
}

} // namespace

CallPaths& Spaces::paths_for(Modules modules, bool are_all) {
    std::erase_if(modules, std::not_fn(is_file));
    std::ranges::sort(modules, {}, &perfplug_module::id);
    modules.erase(std::unique(modules.begin(), modules.end()), modules.end());
    std::vector<uint32_t> ids;
    for (const perfplug_module* module : modules) ids.push_back(module->id);

    std::unique_ptr<CallPaths>& paths = by_modules_[{ids, are_all}];
    if (paths) return *paths;
    paths = std::make_unique<CallPaths>([this, modules, are_all] {
        Program::Files files{{}, are_all};
        for (const perfplug_module* module : modules) {
            Code* code = codes_.of(host_.binary(*module));
            if (code) files.codes.push_back(code);
            files.are_all = files.are_all && code;
        }
        return files;
    });
    return *paths;
}

CallPaths& Spaces::user_paths(const perfplug_chain& chain) {
    if (const auto known = by_space_.find(chain.space); known != by_space_.end())
        return *known->second;
    Modules modules;
    for (const perfplug_mapping* mapping : host_.mappings(chain.space))
        modules.push_back(mapping->module);
    if (!modules.empty()) return *(by_space_[chain.space] = &paths_for(std::move(modules), true));

    // A host that only looks addresses up can't list mappings: the chain's own are all we know.
    for (const FrameId frame : std::span(chain.frames, chain.count))
        modules.push_back(host_.frame(frame).module);
    return paths_for(std::move(modules), false);
}

std::optional<uint64_t> Spaces::address_of(Site site, const perfplug_chain& chain) {
    for (const FrameId id : std::span(chain.frames, chain.count)) {
        const perfplug_frame& frame = host_.frame(id);
        if (uint64_t address = 0; codes_.of(host_.binary(frame, address)) == site.code && address)
            return frame.address - address + site.address;
    }
    const std::optional<uint64_t> offset = site.code->elf().offset_of_address(site.address);
    for (const perfplug_mapping* mapping : host_.mappings(chain.space))
        if (offset && *offset - mapping->offset < mapping->end - mapping->start &&
            is_file(mapping->module) && codes_.of(host_.binary(*mapping->module)) == site.code)
            return mapping->start + *offset - mapping->offset;
    return std::nullopt;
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
