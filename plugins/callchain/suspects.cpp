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

    const auto omitting = [&](auto is_candidate) {
        std::map<const Code*, uint64_t> starts;
        for (const perfplug_mapping& mapping : mappings)
            if (const perfplug_binary* binary = host_.binary(*mapping.module);
                binary && is_candidate(*binary))
                if (Code* code = codes_.of(binary); code && code->omits_frame_pointers())
                    starts.emplace(code, mapping.start);
        return starts;
    };
    const auto is_c_library = [&](const perfplug_binary& binary) {
        return defines_symbol(ElfView(binary.elf), "__libc_start_main");
    };
    const auto is_program = [&](const perfplug_binary& binary) {
        const ElfView elf(binary.elf);
        return elf.type() == ET_EXEC || (elf.section(".interp") && !is_c_library(binary));
    };
    // Reading a file's code takes long, so the other libraries come last.
    auto starts = omitting(is_program);
    if (starts.empty()) starts = omitting(is_c_library);
    if (starts.empty()) starts = omitting([](const perfplug_binary&) { return true; });
    if (starts.size() != 1) return PERFPLUG_NO_FRAME;
    return stand_in(
        host_.frame_at(space, starts.begin()->second, PERFPLUG_USER, PERFPLUG_FUNCTION));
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
