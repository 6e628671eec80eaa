// SPDX-License-Identifier: MIT
#include "plugins/record/runtime-watch.h"

#include "common/plugin/index.h"

namespace perfplug::record {

const Runtime* RuntimeWatch::interpreter_at(const perfplug_frame& frame) {
    if (frame.module->kind != PERFPLUG_MODULE_USER) return nullptr;
    File& file = files_[frame.module->id];
    if (!std::exchange(file.is_known, true))
        if (const BinaryIndex* code = index_of(host_.binary(*frame.module));
            code && code->runtime() && code->runtime()->hides_its_frames())
            file.interpreter = code->runtime();
    const char* name =
        file.interpreter ? host_.symbol(frame.id, PERFPLUG_NAMES).linkage_name : nullptr;
    return name && file.interpreter->interpreter == name ? file.interpreter : nullptr;
}

void RuntimeWatch::on_sample(const perfplug_sample& sample, const LiveProcess& process) {
    const bool may_hide_frames = std::ranges::any_of(process.runtimes(), [](const auto& mapped) {
        return mapped.file->runtime.hides_its_frames();
    });
    const Runtime* interpreter = nullptr;
    bool has_gap = false, has_name = false, has_unnamed = false;
    for (const FrameId id : frames_of(*sample.stack)) {
        const perfplug_frame& frame = host_.frame(id);
        has_gap |= is_marker(frame) && frame.reason == PERFPLUG_RUNTIME_FRAMES;
        if (has_live_name(frame))
            has_name = true;
        else if (frame.module && frame.module->kind == PERFPLUG_MODULE_JIT)
            has_unnamed = true;
        else if (frame.module && may_hide_frames && !interpreter)
            interpreter = interpreter_at(frame);
    }
    const auto runtime_of = [](const MappedRuntime& mapped) { return &mapped.file->runtime; };
    for (const MappedRuntime& mapped : process.runtimes()) {
        const Runtime* runtime = runtime_of(mapped);
        if (&*std::ranges::find(process.runtimes(), runtime, runtime_of) != &mapped) continue;
        Counts& counts = counts_.try_emplace(runtime->name, Counts{runtime}).first->second;
        ++counts.samples;
        counts.unwound += sample.user_stack_size != 0;
        counts.with_gaps += has_gap && runtime->is_read();
        counts.only_c += runtime == interpreter && !has_name;
        counts.generated += has_name || has_unnamed;
        if (has_unnamed && !has_name) ++counts.unnamed[sample.thread->pid];
    }
}

} // namespace perfplug::record
