// SPDX-License-Identifier: MIT
#include "plugins/record/live/live-process.h"

#include "plugins/record/runtime-flags.h"

namespace perfplug::record {

void tell_of_failure(const Host& host, const Runtime& runtime, int32_t pid, bool is_forbidden,
                     std::string_view check) {
    if (is_forbidden)
        host.say(PERFPLUG_WARNING,
                 "you may not read the memory of a {} process, so its functions have no names; "
                 "run as root, or have perfplug start it",
                 runtime.name);
    else
        host.say(PERFPLUG_DEBUG, "a frame of {} in process {} failed the check that {}",
                 runtime.name, pid, check);
}

void tell_of_refusal(const Host& host, const RuntimeFile& file, std::string_view reason) {
    host.say(PERFPLUG_WARNING, "{}: {}, so the functions of {} have no names", file.elf.path(),
             reason, file.runtime.name);
}

void LiveProcess::add(const MappedRuntime& mapped) {
    if (std::ranges::count(runtimes_, mapped.file, &MappedRuntime::file)) return;
    runtimes_.push_back(mapped);
    if (mapped.file->runtime.read_frames) readers_.push_back({mapped});
}

void LiveProcess::tell_of(const Runtime& runtime, const std::exception& failure) const {
    if (!memory_.has_exited())
        tell_of_failure(host_, runtime, pid_, memory_.is_forbidden(), failure.what());
}

std::optional<FrameStep> LiveProcess::ask(Reader& reader, const NativeFrame& frame) {
    const RuntimeFile& file = *reader.mapped.file;
    try {
        if (!reader.frames && !reader.has_failed)
            reader.frames =
                file.runtime.read_frames({file.elf.view(), reader.mapped.bias, memory_});
        if (reader.frames) return reader.frames->step(frame);
    } catch (const Unverified& failure) {
        tell_of(file.runtime, failure);
    } catch (const OutOfBounds& failure) {
        tell_of(file.runtime, failure);
    } catch (const Error& error) {
        tell_of_refusal(host_, file, error.what());
        reader.frames.reset();
        reader.has_failed = true;
    }
    if (frame.is_in_file) return std::nullopt;
    return FrameStep{.gap = PERFPLUG_RUNTIME_FRAMES};
}

// Where we can read nothing, a map does better than a gap at each frame, even if it comes at exit.
bool LiveProcess::leaves_it_to_map(Reader& reader, const NativeFrame& frame) {
    if (!jit_ || (reader.frames && !memory_.is_forbidden())) return false;
    if (!reader.may_write_map)
        reader.may_write_map = was_told_to_be_profiled(reader.mapped.file->runtime, pid_);
    return *reader.may_write_map || jit_->lists_code(frame.time);
}

std::optional<FrameStep> LiveProcess::step(const NativeFrame& frame) {
    memory_.note_thread(frame.tid);
    std::optional<FrameStep> gap;
    for (Reader& reader : readers_) {
        std::optional<FrameStep> step = ask(reader, frame);
        if (!step) continue;
        if (const auto listed = step->is_placeholder && jit_ ? jit_->step(frame) : std::nullopt)
            step->name = listed->name;
        if (!step->gap || step->name || step->caller.pc) return step;
        if (!leaves_it_to_map(reader, frame)) gap = step;
    }
    const std::optional<FrameStep> listed = jit_ ? jit_->step(frame) : std::nullopt;
    return listed ? listed : gap;
}

} // namespace perfplug::record
