// SPDX-License-Identifier: MIT
#include "plugins/callchain/suspects.h"

#include "common/plugin/linked-files.h"

namespace perfplug {

FrameId Suspects::stand_in(FrameId frame) const {
    return host_.derive(frame, PERFPLUG_INFERRED, PERFPLUG_NO_FRAME_POINTER);
}

Suspects::Kind Suspects::kind_of(const perfplug_module& module) {
    std::optional<Kind>& known = kinds_[module.id];
    if (known) return *known;
    const perfplug_binary* binary = is_linked_file(&module) ? host_.binary(module) : nullptr;
    if (!binary) return known.emplace(Kind::absent);
    const ElfView elf(binary->elf);
    if (elf.type() == ET_EXEC) return known.emplace(Kind::program);
    if (defines_symbol(elf, "__libc_start_main")) return known.emplace(Kind::c_library);
    return known.emplace(elf.section(".interp") ? Kind::program : Kind::library);
}

// Of the files that omit frame pointers: the program, else the C library, else the only one.
// Reading a file's code takes long, so each kind is read only if it is needed.
FrameId Suspects::among_mapped(uint32_t space) {
    const std::span<const perfplug_mapping* const> mappings = host_.mappings(space);
    std::map<const BinaryIndex*, uint64_t> starts;
    for (const Kind kind : {Kind::program, Kind::c_library, Kind::library}) {
        for (const perfplug_mapping* mapping : mappings)
            if (BinaryIndex* code =
                    kind_of(*mapping->module) == kind ? codes_.of(*mapping->module) : nullptr;
                code && code->omits_frame_pointers())
                starts.emplace(code, mapping->start);
        if (!starts.empty()) break;
    }
    if (starts.size() != 1) return PERFPLUG_NO_FRAME;
    return stand_in(
        host_.frame_at(space, starts.begin()->second, PERFPLUG_USER, PERFPLUG_FUNCTION));
}

// Most calls stay within a file, except those to the C library.
FrameId Suspects::in(const perfplug_chain& chain, FrameId leaf) {
    if (const perfplug_module* module = host_.frame(leaf).module) {
        const auto [known, is_new] = by_leaf_module_.try_emplace(module->id, PERFPLUG_NO_FRAME);
        BinaryIndex* code = is_new ? codes_.of(*module) : nullptr;
        if (code && !code->is_c_library() && code->omits_frame_pointers())
            known->second = stand_in(leaf);
        if (known->second != PERFPLUG_NO_FRAME) return known->second;
    }
    const auto [known, is_new] = by_files_key_.try_emplace(host_.files_key(chain.space));
    if (is_new) known->second = among_mapped(chain.space);
    return known->second;
}

} // namespace perfplug
