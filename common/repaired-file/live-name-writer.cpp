// SPDX-License-Identifier: MIT
#include "common/repaired-file/live-name-writer.h"

namespace perfplug {

uint32_t LiveNameWriter::text_number(const char* text) {
    if (!text) return 0;
    const auto [entry, is_new] = texts_.try_emplace(text, texts_.size() + 1);
    if (is_new) writer_.write(encode(LiveTextRecord{entry->second, text}, record_));
    return entry->second;
}

uint32_t LiveNameWriter::name_number(const perfplug_module& module, const perfplug_symbol* symbol) {
    if (!symbol) return 0;
    if (const auto known = names_.find(symbol); known != names_.end()) return known->second;
    LiveNameRecord name{.kind = module.kind,
                        .module = text_number(module.name),
                        .name = text_number(symbol->name),
                        .file = text_number(symbol->file),
                        .line = symbol->line,
                        .offset = uint32_t(symbol->offset),
                        .inlined_into = name_number(module, symbol->inlined_into)};
    name.number = names_.size() + 1;
    writer_.write(encode(name, record_));
    return names_[symbol] = name.number;
}

uint32_t LiveNameWriter::number_of(const perfplug_frame& frame) {
    uint32_t& number = numbers_[frame.offset];
    if (!number) number = name_number(*frame.module, &host_.symbol(frame.id, PERFPLUG_AS_GIVEN));
    return number;
}

} // namespace perfplug
