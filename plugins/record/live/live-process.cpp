// SPDX-License-Identifier: MIT
#include "plugins/record/live/live-process.h"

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

std::optional<FrameStep> LiveProcess::step(const NativeFrame& frame) {
    memory_.note_thread(frame.tid);
    for (Reader& reader : readers_)
        if (std::optional<FrameStep> step = ask(reader, frame)) return step;
    return std::nullopt;
}

} // namespace perfplug::record
