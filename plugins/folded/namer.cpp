// SPDX-License-Identifier: MIT
#include "plugins/folded/namer.h"

#include "common/base/text.h"
#include "common/plugin/labels.h"

namespace perfplug {
namespace {

// A `;` would start a new frame. stackcollapse-perf.pl makes it a `:` too.
std::string field_text(std::string_view name) {
    std::string text = printable(name);
    std::ranges::replace(text, ';', ':');
    return text;
}

} // namespace

std::string Namer::thread_text(const perfplug_thread& thread) const {
    std::string text = *thread.comm ? field_text(thread.comm) : "[unknown]";
    if (style_.label != Label::comm) text += fmt::format("-{}", thread.pid);
    if (style_.label == Label::tid) text += fmt::format("/{}", thread.tid);
    return text;
}

LineTree::Name Namer::name_of(const perfplug_thread& thread) {
    LineTree::Name& name = by_thread_[thread.id];
    if (name == none) name = tree_.name(thread_text(thread));
    return name;
}

std::string_view Namer::mark_of(const perfplug_frame& frame) const {
    if (is_marker(frame)) return "";
    if (frame.context == PERFPLUG_KERNEL) return style_.mark_kernel ? "_[k]" : "";
    const bool is_jit = frame.module && frame.module->kind == PERFPLUG_MODULE_JIT;
    return is_jit && style_.mark_jit ? "_[j]" : "";
}

// Many frames lie in one function, whose name may take kilobytes.
LineTree::Name Namer::name_of(const perfplug_frame& frame, const perfplug_symbol& symbol,
                              std::string_view mark) {
    const void* source = symbol.name;
    if (!symbol.name && style_.names_binaries) source = frame.module;
    const auto [entry, is_new] = by_text_.try_emplace(std::pair(source, mark));
    if (is_new)
        entry->second = tree_.name(
            field_text(source ? function_label(frame, symbol) : "[unknown]").append(mark));
    return entry->second;
}

void Namer::look_up(FrameId frame) {
    const perfplug_frame& place = host_.frame(frame);
    const std::string_view mark = mark_of(place);
    Names& names = by_frame_[frame];
    names.inlined_start = inlined_.size();
    const perfplug_symbol* symbol = &host_.symbol(frame, PERFPLUG_INLINES);
    for (; symbol->inlined_into; symbol = symbol->inlined_into)
        inlined_.push_back(name_of(place, *symbol, style_.mark_inlined ? "_[i]" : mark));
    names.inlined_end = inlined_.size();
    names.outermost = name_of(place, *symbol, mark);
}

} // namespace perfplug
