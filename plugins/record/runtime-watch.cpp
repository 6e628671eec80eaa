// SPDX-License-Identifier: MIT
#include "plugins/record/runtime-watch.h"

#include <linux/perf_event.h>

#include "common/plugin/index.h"

namespace perfplug::record {
namespace {

bool is_unread(const Runtime& runtime, bool takes_dumps) {
    return runtime.hides_its_frames() || (runtime.read_interpreter && !takes_dumps);
}

} // namespace

// One that we could read may be stripped of its loop's name, so any of its code counts.
const Runtime* RuntimeWatch::interpreter_at(const perfplug_frame& frame, bool takes_dumps) {
    if (frame.module->kind != PERFPLUG_MODULE_USER) return nullptr;
    File& file = files_[frame.module->id];
    if (!std::exchange(file.is_known, true))
        if (const BinaryIndex* code = index_of(host_.binary(*frame.module)))
            file.runtime = code->runtime();
    if (!file.runtime || !is_unread(*file.runtime, takes_dumps)) return nullptr;
    if (file.runtime->is_read()) return file.runtime;
    const char* name = host_.symbol(frame.id, PERFPLUG_NAMES).linkage_name;
    return name && file.runtime->interpreter == name ? file.runtime : nullptr;
}

void RuntimeWatch::on_sample(const perfplug_sample& sample, const LiveProcess& process) {
    const bool takes_dumps = sample.event->sample_type & PERF_SAMPLE_STACK_USER;
    const bool may_hide_frames = std::ranges::any_of(process.runtimes(), [&](const auto& mapped) {
        return is_unread(mapped.file->runtime, takes_dumps);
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
            interpreter = interpreter_at(frame, takes_dumps);
    }
    if (process.has_frame_readers() && (has_name || has_unnamed)) {
        Naming& naming = read_processes_[sample.thread->pid];
        naming.has_names |= has_name;
        naming.has_unnamed |= has_unnamed;
    }
    const auto runtime_of = [](const MappedRuntime& mapped) { return &mapped.file->runtime; };
    for (const MappedRuntime& mapped : process.runtimes()) {
        const Runtime* runtime = runtime_of(mapped);
        if (&*std::ranges::find(process.runtimes(), runtime, runtime_of) != &mapped) continue;
        Counts& counts = counts_.try_emplace(runtime->name, Counts{runtime}).first->second;
        ++counts.samples;
        counts.unwound += sample.user_stack_size != 0;
        counts.with_gaps += has_gap && runtime->is_read();
        const bool may_get_names = has_unnamed && runtime->is_read(); // as from `-X perf`
        counts.only_c += runtime == interpreter && !has_name && !may_get_names;
        counts.generated += has_name || has_unnamed;
        if (has_unnamed && !has_name) ++counts.unnamed[sample.thread->pid];
    }
}

void RuntimeWatch::forget_processes() {
    read_processes_.clear();
    for (auto& [name, counts] : counts_) {
        counts.unnamed.clear();
        counts.generated = 0;
    }
}

std::vector<int32_t> RuntimeWatch::partly_named() const {
    std::vector<int32_t> pids;
    for (const auto& [pid, naming] : read_processes_)
        if (naming.has_names && naming.has_unnamed) pids.push_back(pid);
    return pids;
}

} // namespace perfplug::record
