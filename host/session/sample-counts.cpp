// SPDX-License-Identifier: MIT
#include "host/session/sample-counts.h"

#include "common/base/text.h"

namespace perfplug {

void SampleCounts::add(std::span<const perfplug_tally* const> tallies) {
    for (const perfplug_tally* tally : tallies) {
        const perfplug_stack& stack = *tally->stack;
        kept += tally->samples;
        if (is_unsampled(stack))
            unsampled += tally->samples;
        else if (stack.verdict == PERFPLUG_MARKED)
            marked += tally->samples;
        else if (stack.verdict == PERFPLUG_UNCHECKED && stack.culprit != PERFPLUG_NO_FRAME)
            unchecked += tally->samples;
    }
}

void SampleCounts::add_untimely(uint64_t start, uint64_t end) {
    ++untimely;
    if (end > INT64_MAX) return; // no real time
    earliest = std::min(earliest, start);
    latest = std::max(latest, end);
}

void SampleCounts::say(Messages& messages, const std::string& path, const Plugin* command) const {
    const std::string name = path.empty() || path == "-" ? "the input" : path;
    if (unreadable_records)
        messages.say(PERFPLUG_WARNING, fmt::format("{}: skipped {} too short to read", name,
                                                   counted(unreadable_records, "record")));
    const uint64_t traits = command ? command->entry().traits : 0;
    // A command that runs a program knows better why that gave no samples.
    if (kept == 0 && !(traits & PERFPLUG_RUNS_PROGRAM))
        messages.say(PERFPLUG_NOTE, seen ? fmt::format("the filters dropped all {} of {}",
                                                       counted(seen, "sample"), name)
                                         : fmt::format("{} holds no samples", name));
    if (untimely == seen && latest)
        messages.say(PERFPLUG_NOTE,
                     fmt::format("the samples span {:.3f} s, from {:.6f} to {:.6f}; with a unit, "
                                 "as in --time 0.5s,1s, times count from the start",
                                 double(latest - earliest) / 1e9, double(earliest) / 1e9,
                                 double(latest) / 1e9));
    if (marked + unchecked == 0 || !command || (traits & (PERFPLUG_SUMS_UP | PERFPLUG_KERNEL_ONLY)))
        return;
    messages.say(PERFPLUG_NOTE, fmt::format("of {}, {} marked [missing] or [truncated] and {} not "
                                            "checkable; `perfplug health` says why",
                                            counted(kept - unsampled, "stack"), marked, unchecked));
}

} // namespace perfplug
