// SPDX-License-Identifier: MIT
#include "common/profile/time-split.h"

#include "common/profile/labels.h"

namespace perfplug {

void TimeSplit::add(const Wait& wait, uint64_t weight) {
    (wait.kind == PERFPLUG_RUNNING    ? running
     : wait.kind == PERFPLUG_RUNNABLE ? runnable
     : wait.kind == PERFPLUG_ON_DISK  ? on_disk
     : wait.is_idle                   ? idle
                                      : otherwise_asleep) += weight;
}

TimeSplit split_time(Tallies tallies, WaitView& view) {
    TimeSplit split;
    for (const perfplug_tally* tally : tallies) split.add(view.wait_of(*tally), tally->weight);
    return split;
}

std::string describe(const TimeSplit& split) {
    const auto part = [&](uint64_t weight, std::string_view what) {
        return fmt::format("{} {} ({})", seconds_text(weight), what,
                           percent(weight, split.whole()));
    };
    std::string text;
    if (split.asleep() != split.whole())
        text = part(split.running, "running") + ", " + part(split.runnable, "waiting for a CPU") +
               ", ";
    text += part(split.asleep(), "asleep");
    if (split.on_disk) text += fmt::format(", of which {} on disk", seconds_text(split.on_disk));
    if (split.idle)
        text += fmt::format("{} {} idle", split.on_disk ? " and" : ", of which",
                            seconds_text(split.idle));
    return text;
}

void add_members(JsonWriter& json, const TimeSplit& split) {
    json.add({{"running", split.running},
              {"runnable", split.runnable},
              {"asleep", split.asleep()},
              {"on_disk", split.on_disk},
              {"idle", split.idle}});
}

} // namespace perfplug
