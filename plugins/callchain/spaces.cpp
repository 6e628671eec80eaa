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

Program::Files Spaces::files_of(const Modules& modules, bool are_all) {
    Program::Files files{{}, are_all};
    for (const perfplug_module* module : modules) {
        Code* code = codes_.of(host_.binary(*module));
        if (code) files.codes.push_back(code);
        files.are_all = files.are_all && code;
    }
    return files;
}

Program::Files Spaces::mapped_files() {
    Modules modules;
    for (const perfplug_mapping* mapping : host_.mappings(space_))
        modules.push_back(mapping->module);
    keep_each_file_once(modules);
    return files_of(modules, true);
}

CallPaths& Spaces::user_paths(const perfplug_chain& chain) {
    if (chain.space == space_ && space_paths_) return *space_paths_;
    space_ = chain.space;
    space_paths_ = nullptr;
    if (const uint64_t key = host_.files_key(chain.space)) {
        // Few questions need the list of files, and any space with this key can give it.
        std::unique_ptr<CallPaths>& paths = by_files_key_[key];
        if (!paths) paths = std::make_unique<CallPaths>([this] { return mapped_files(); });
        return *(space_paths_ = paths.get());
    }

    // A host that only looks addresses up can't list mappings: the chain's own are all we know.
    Modules modules;
    for (const FrameId frame : std::span(chain.frames, chain.count))
        modules.push_back(host_.frame(frame).module);
    keep_each_file_once(modules);
    std::unique_ptr<CallPaths>& paths = by_modules_[modules];
    if (!paths)
        paths = std::make_unique<CallPaths>([this, modules] { return files_of(modules, false); });
    return *paths;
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
            is_linked_file(mapping->module) &&
            codes_.of(host_.binary(*mapping->module)) == site.code)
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
