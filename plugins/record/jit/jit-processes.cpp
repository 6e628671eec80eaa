// SPDX-License-Identifier: MIT
#include "plugins/record/jit/jit-processes.h"

#include "common/symbols/jitdump.h"
#include "common/symbols/perf-maps.h"

namespace perfplug::record {

JitProcesses::JitProcesses(Host host, const perfplug_recording& recording, time_t start,
                           time_t oldest)
    : context_{host, arch_for(recording.machine), SampleClock(*events_of(recording).front())},
      start_(start),
      oldest_(oldest) {}

bool JitProcesses::concerns(const MapRecord& map) {
    return may_hold_generated_code(map.path) || jitdump::is_named_as_dump(map.path);
}

void JitProcesses::on_map(const MapRecord& map, std::shared_ptr<JitProcess>& process) {
    if (!process) process = std::make_shared<JitProcess>(context_, map.pid, oldest_);
    if (jitdump::is_named_as_dump(map.path)) process->files().add_dump(map.path);
    process->files().look_for_map();
}

std::shared_ptr<JitProcess> JitProcesses::fork(const std::shared_ptr<JitProcess>& parent,
                                               int32_t pid, uint64_t time) {
    return std::make_shared<JitProcess>(context_, pid, start_, parent, time);
}

// An empty text tells readers that there was a map, so that they look for no other.
bool JitProcesses::gather_late_names(JitProcess& process) {
    const std::optional<std::string> text = process.take_late_names();
    if (text) late_names_[perf_map_name(process.pid())] += *text;
    return text.has_value();
}

void JitProcesses::retire(const std::shared_ptr<JitProcess>& process) {
    constexpr size_t most_waiting = 256;
    if (!process->has_unnamed() || gather_late_names(*process)) return;
    if (without_files_.size() == most_waiting) {
        gather_late_names(*without_files_.front());
        without_files_.erase(without_files_.begin());
    }
    without_files_.push_back(process);
}

JitMapTexts JitProcesses::take_late_names() {
    for (const auto& process : std::exchange(without_files_, {})) gather_late_names(*process);
    return std::exchange(late_names_, {});
}

} // namespace perfplug::record
