// SPDX-License-Identifier: MIT
#include "common/profile/subjects.h"

#include "common/profile/labels.h"

namespace perfplug {

Subjects::Id Subjects::id_of(const perfplug_frame& frame, const perfplug_symbol& function,
                             const perfplug_symbol& source) {
    const bool has_line = grouping_.has(Key::line);
    const char* file = has_line || grouping_.has(Key::file) ? source.file : nullptr;
    const uint32_t line = has_line && file ? source.line : 0;
    // Code without source is known by its function in place of a line, and by its binary in place
    // of a file. A marker has only its name.
    const bool has_binary = grouping_.has(Key::binary) || (grouping_.has(Key::file) && !file);
    const bool has_function =
        grouping_.has(Key::function) || (has_line && !file) || (has_binary && is_marker(frame));

    const void* name = function.name ? static_cast<const void*>(function.name) : &function;
    const auto [known, is_new] = by_address_.try_emplace({name, frame.module, file, line});
    if (!is_new) return known->second;

    Subject subject;
    if (has_function) subject.function = function_label(frame, function);
    if (has_binary && frame.module) subject.binary = frame.module->name;
    if (file) subject.file = file;
    subject.line = line;
    const auto [entry, is_first] = by_value_.try_emplace(subject, subjects_.size());
    if (is_first) {
        subjects_.push_back(std::move(subject));
        was_outermost_.push_back(false);
    }
    return known->second = entry->second;
}

Subjects::Range Subjects::look_up(FrameId id) {
    const perfplug_frame& frame = host_.frame(id);
    Range& range = by_place_[frame.place];
    if (range.count) return range;

    const bool splits = grouping_.splits_inlined;
    const bool wants_source = grouping_.has(Key::file) || grouping_.has(Key::line);
    const perfplug_detail detail = wants_source ? PERFPLUG_LINES
                                   : splits     ? PERFPLUG_INLINES
                                                : PERFPLUG_NAMES;
    const perfplug_symbol& outermost = host_.symbol(id, PERFPLUG_NAMES);
    range.start = ids_.size();
    for (const perfplug_symbol* level = &host_.symbol(id, detail); level;
         level = level->inlined_into) {
        const bool is_inlined = splits && level->inlined_into;
        ids_.push_back(id_of(frame, is_inlined ? *level : outermost, *level));
        if (!is_inlined) was_outermost_[ids_.back()] = true;
        ++range.count;
    }
    return range;
}

} // namespace perfplug
