// SPDX-License-Identifier: MIT
#include "plugins/callchain/suspects.h"

#include "common/plugin/linked-files.h"

namespace perfplug {

FrameId Suspects::stand_in(FrameId frame) const {
    return host_.derive(frame, PERFPLUG_INFERRED, PERFPLUG_NO_FRAME_POINTER);
}

// Of the files that omit frame pointers: the program, else the C library, else the only one.
FrameId Suspects::among_mapped(uint32_t space) {
    std::vector<perfplug_mapping> mappings;
    for (const perfplug_mapping* mapping : host_.mappings(space))
        if (is_linked_file(mapping->module)) mappings.push_back(*mapping);

    std::optional<uint64_t> c_library;
    std::map<const Code*, uint64_t> others;
    const auto frame_at = [&](uint64_t address) {
        return stand_in(host_.frame_at(space, address, PERFPLUG_USER, PERFPLUG_FUNCTION));
    };
    for (const perfplug_mapping& mapping : mappings) {
        Code* code = codes_.of(host_.binary(*mapping.module));
        if (!code || !code->omits_frame_pointers()) continue;
        if (code->is_c_library())
            c_library = mapping.start;
        else if (code->elf().type() == ET_EXEC || code->elf().section(".interp"))
            return frame_at(mapping.start);
        else
            others.emplace(code, mapping.start);
    }
    if (c_library) return frame_at(*c_library);
    return others.size() == 1 ? frame_at(others.begin()->second) : PERFPLUG_NO_FRAME;
}

// Most calls stay within a file, except those to the C library.
FrameId Suspects::in(const perfplug_chain& chain, FrameId leaf) {
    if (const perfplug_module* module = host_.frame(leaf).module) {
        const auto [known, is_new] = by_leaf_module_.try_emplace(module->id, PERFPLUG_NO_FRAME);
        Code* code = is_new ? codes_.of(host_.binary(*module)) : nullptr;
        if (code && !code->is_c_library() && code->omits_frame_pointers())
            known->second = stand_in(leaf);
        if (known->second != PERFPLUG_NO_FRAME) return known->second;
    }
    const auto [known, is_new] = by_files_key_.try_emplace(host_.files_key(chain.space));
    if (is_new) known->second = among_mapped(chain.space);
    return known->second;
}

} // namespace perfplug
