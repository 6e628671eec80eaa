// SPDX-License-Identifier: MIT
#include "common/profile/language-view.h"

#include "common/base/text.h"

namespace perfplug {

bool is_c_library(std::string_view module) {
    return std::ranges::any_of(
        std::array{"libc.so", "libc-", "libpthread", "ld-"},
        [&](const char* start) { return base_name(module).starts_with(start); });
}

LanguageView::LanguageView(Host host, Tallies tallies) : host_(host) {
    for (const perfplug_tally* tally : tallies) {
        if (tally->stack->method == PERFPLUG_BY_FRAME_POINTER) continue;
        const std::span<const FrameId> frames = perfplug::frames_of(*tally->stack);
        if (const size_t count = count_within_language(frames)) {
            folds_ = true;
            find_runtime(frames.subspan(count));
        }
    }
}

// A reader gives its runtime's stubs a module such as [hotspot], and a perf map's have its path.
LanguageView::Kind LanguageView::kind_of(FrameId id) {
    Kind& kind = kinds_[id];
    if (kind != Kind::unknown) return kind;
    const perfplug_frame& frame = host_.frame(id);
    if (is_marker(frame) && frame.reason == PERFPLUG_LATE_COPY) return kind = Kind::late_copy;
    const perfplug_module* module = frame.module;
    return kind = !module                                            ? Kind::other
                  : module->kind == PERFPLUG_MODULE_LANGUAGE         ? Kind::language
                  : module->has_live_names && module->name[0] == '[' ? Kind::stub
                  : is_c_library(module->name)                       ? Kind::c_library
                                                                     : Kind::other;
}

size_t LanguageView::count_within_language(std::span<const FrameId> frames) {
    size_t count = frames.size();
    while (count && kind_of(frames[count - 1]) != Kind::language) --count;
    return count;
}

// Its binary is the one that calls the outermost function, which shows without the file.
void LanguageView::find_runtime(std::span<const FrameId> callers) {
    const auto caller =
        std::ranges::find_if(callers, [&](FrameId id) { return kind_of(id) != Kind::stub; });
    if (caller == callers.end() || kind_of(*caller) != Kind::other) return;
    const perfplug_module* module = host_.frame(*caller).module;
    if (module && module->kind == PERFPLUG_MODULE_USER) is_runtime_[module->id] = true;
}

std::span<const FrameId> LanguageView::fold(std::span<const FrameId> frames) {
    const size_t within = count_within_language(frames);
    if (within == 0) return frames;
    kept_.clear();
    for (size_t i = 0; i < frames.size(); ++i) {
        const Kind kind = kind_of(frames[i]);
        const perfplug_module* module =
            kind == Kind::other ? host_.frame(frames[i]).module : nullptr;
        const bool starts_thread = kind == Kind::c_library && i >= within;
        // That marker need only part a library's frames from callers that may not be theirs.
        if (kind == Kind::late_copy && (kept_.empty() || kind_of(kept_.back()) == Kind::language ||
                                        kind_of(kept_.back()) == kind))
            continue;
        if (kind != Kind::stub && !starts_thread && !(module && is_runtime_[module->id]))
            kept_.push_back(frames[i]);
    }
    return kept_;
}

} // namespace perfplug
