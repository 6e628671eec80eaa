// SPDX-License-Identifier: MIT
#include "plugins/callchain/suspects.h"

namespace perfplug {
namespace {

// Of the files that omit frame pointers: the program, else the C library, else the only one.
const BinaryIndex* likeliest_among(const LinkMap& files) {
    if (files.program() && files.program()->omits_frame_pointers()) return files.program();
    for (const BinaryIndex* file : files.exporting(start_main_name).value_or(LinkMap::Files()))
        if (file->omits_frame_pointers()) return file;
    LinkMap::Files found;
    files.for_each([&](const BinaryIndex& file) {
        if (file.omits_frame_pointers()) found.push_back(&file);
        return found.size() < 2;
    });
    return found.size() == 1 ? found[0] : nullptr;
}

} // namespace

// Most calls stay within a file, except those to the C library.
FrameId Suspects::in(const perfplug_chain& chain, Site leaf) {
    const BinaryIndex* suspect = leaf.code;
    if (!suspect || suspect->is_c_library() || !suspect->omits_frame_pointers()) {
        const LinkMap* map = link_map_of(host_, chain.space);
        suspect = map ? by_link_map_.get(map, [&] { return likeliest_among(*map); }) : nullptr;
    }
    const Section* text = suspect ? suspect->elf().section(".text") : nullptr;
    if (!text) return PERFPLUG_NO_FRAME;
    const auto [known, is_new] = stand_ins_.try_emplace(suspect);
    if (is_new)
        known->second =
            spaces_.frame_for(places_.emplace_back(InferredFrame{{suspect, text->header.sh_addr}}),
                              PERFPLUG_NO_FRAME_POINTER, chain, PERFPLUG_USER);
    return known->second;
}

} // namespace perfplug
