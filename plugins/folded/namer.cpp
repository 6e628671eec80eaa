// SPDX-License-Identifier: MIT
#include "plugins/folded/namer.h"

#include "common/base/text.h"
#include "common/profile/labels.h"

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

uint32_t Namer::names_of(const perfplug_frame& frame) {
    if (const uint32_t known = by_place_[frame.place]; known != none && frame.module) return known;
    const std::string_view mark = mark_of(frame);
    Names names;
    for (auto* symbol = &host_.symbol(frame.id, PERFPLUG_INLINES); symbol;
         symbol = symbol->inlined_into)
        names.push_back(
            name_of(frame, *symbol, symbol->inlined_into && style_.mark_inlined ? "_[i]" : mark));
    if (names.size() == 1) return by_place_[frame.place] = names[0];
    std::ranges::reverse(names);
    const auto [entry, is_new] = list_index_.try_emplace(names, 2 * lists_.size() + 1);
    if (is_new) lists_.push_back(names);
    return by_place_[frame.place] = entry->second;
}

std::span<LineTree::Name> Namer::line_of(const perfplug_thread& thread,
                                         std::span<const FrameId> frames) {
    LineTree::Name& root = by_thread_[thread.id];
    if (root == none) root = tree_.name(thread_text(thread));
    line_.assign(1, root);
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        uint32_t& names = by_frame_[*frame];
        if (names == none) names = names_of(host_.frame(*frame));
        if (names % 2 == 0)
            line_.push_back(names);
        else
            for (const LineTree::Name name : lists_[names / 2]) line_.push_back(name);
    }
    return line_;
}

} // namespace perfplug
