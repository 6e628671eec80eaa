// SPDX-License-Identifier: MIT
#include "plugins/record/closing-words.h"

#include <fmt/format.h>

#include <numeric>

#include "common/base/text.h"
#include "common/profile/labels.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

uint64_t samples_written(const Capture& capture) {
    const WallCounts* wall = capture.wall_counts();
    return capture.counts().written + (wall ? wall->samples : 0);
}

// The part and the whole. One sleep may outweigh all other samples, so waits count by their time.
std::pair<uint64_t, uint64_t> trusted_share(const Capture& capture) {
    if (const WallCounts* wall = capture.wall_counts(); wall && wall->time)
        return {wall->trusted_time, wall->time - wall->unsampled_time};
    return {capture.counts().trusted, capture.counts().written};
}

void tell_of_wall_time(const Host& host, const Request& request, const WallCounts& counts) {
    constexpr uint64_t percent_to_matter = 3;
    const auto& time_in = counts.time_in;
    if (request.is_wall && counts.time)
        host.say(
            PERFPLUG_NOTE, "of the threads' {:.2f} s, {} ran, {} waited for a CPU and {} slept",
            double(counts.time) / std::nano::den, percent(time_in[PERFPLUG_RUNNING], counts.time),
            percent(time_in[PERFPLUG_RUNNABLE], counts.time),
            percent(std::reduce(time_in.begin() + PERFPLUG_ASLEEP, time_in.end()), counts.time));
    if (100 * counts.unsampled_time <= percent_to_matter * counts.time) return;
    const bool could_root_help =
        geteuid() != 0 && 2 * counts.unsampled_sleep > counts.unsampled_time;
    host.say(PERFPLUG_NOTE, "{} of the time has no stack, and is shown as [unsampled]{}",
             percent(counts.unsampled_time, counts.time),
             could_root_help
                 ? "; short sleeps, and those of a process that you may not trace, take root"
                 : "");
}

std::string describe_size(uint64_t bytes) {
    constexpr double kilo = 1000;
    return bytes < kilo * kilo ? fmt::format("{:.0f} kB", double(bytes) / kilo)
                               : fmt::format("{:.1f} MB", double(bytes) / kilo / kilo);
}

void explain_lack_of_samples(const Host& host, const Request& request, uint64_t unsampled) {
    constexpr uint64_t many = 10;
    const bool is_filtered =
        std::ranges::any_of(std::array{"comms", "dsos", "symbols", "focus", "ignore"},
                            [&](const char* option) { return host.flag(option); });
    if (is_filtered)
        host.say(PERFPLUG_NOTE, "no sample passed the filters; record without, and filter later");
    else if (unsampled >= many)
        host.say(
            PERFPLUG_NOTE,
            "the program ran, but was never sampled; if its tasks are short, raise -F. Where a "
            "virtual machine's counters don't work, give -e cpu-clock");
    else if (request.follows_waits)
        host.say(PERFPLUG_NOTE, "no thread {} for long enough to be sampled; record for longer",
                 request.is_wall ? "ran or slept" : "slept");
    else
        host.say(PERFPLUG_NOTE,
                 "nothing ran for long enough to be sampled; record for longer, raise -F, or see "
                 "where it waits with --wall");
}

// A program may start before its runtime has opened its map.
bool lacks_names(const RuntimeWatch::Counts& counts, const Capture& capture) {
    uint64_t unnamed = 0;
    for (const auto& [pid, samples] : counts.unnamed)
        if (!capture.has_late_names(pid)) unnamed += samples;
    return 2 * unnamed > counts.generated;
}

std::string_view remedy_for_names(const Runtime& runtime, const Request& request) {
    if (runtime.record_flags.empty()) return "record without -g or --call-graph fp";
    if (!request.targets.empty())
        return "they get them if the program is started by `perfplug record --runtime-flags`";
    return request.sets_runtime_flags
               ? "the flags did not reach it, or this build of it ignores them"
               : "--runtime-flags gives them, but can change how the program runs";
}

// A little script is in nearly every job.
bool has_much_only_c(const RuntimeWatch::Counts& counts, const Capture& capture) {
    constexpr uint64_t percent_to_matter = 5;
    return counts.only_c && 100 * counts.only_c >= percent_to_matter * samples_written(capture);
}

void tell_of_runtime(const Host& host, const Request& request, const Capture& capture,
                     const RuntimeWatch::Counts& counts) {
    const Runtime& runtime = *counts.runtime;
    if (100 * counts.with_gaps > counts.samples)
        host.say(PERFPLUG_NOTE,
                 "the frames of {} could not all be read in {} of its {} ({}); those have "
                 "[missing] in their place",
                 runtime.name, counts.with_gaps, counted(counts.samples, "sample"),
                 percent(counts.with_gaps, counts.samples));
    const bool has_remedy =
        !runtime.record_flags.empty() || (runtime.read_frames && !counts.unwound);
    if ((has_remedy && lacks_names(counts, capture)) ||
        (runtime.is_read() && has_much_only_c(counts, capture)))
        host.say(PERFPLUG_NOTE, "the functions of {} have no names; {}", runtime.name,
                 remedy_for_names(runtime, request));
}

// Gives how many samples that concerns.
uint64_t tell_of_unread_interpreters(const Host& host, const Capture& capture) {
    std::vector<std::string_view> names;
    uint64_t samples = 0;
    for (const auto& [name, counts] : capture.runtimes().counts())
        if (has_much_only_c(counts, capture)) {
            if (!counts.runtime->is_read()) names.push_back(name);
            samples += counts.only_c;
        }
    if (!names.empty())
        host.say(PERFPLUG_NOTE,
                 "perfplug can't see the functions of a {} program, only the interpreter that runs "
                 "them; that language's own profiler can",
                 fmt::join(names, " or "));
    return std::min(samples, samples_written(capture));
}

void tell_of_closed_programs(const Host& host, const std::set<std::string>& names) {
    if (names.empty()) return;
    host.say(PERFPLUG_WARNING,
             "the kernel stops recording at a program that is set-user-id or unreadable, so there "
             "are no "
             "stacks of {}, nor of what that started; record from inside, as in `sudo perfplug "
             "record ./app`",
             fmt::join(names, ", "));
}

} // namespace

std::string describe_counts(const Capture& capture) {
    const auto [trusted, all] = trusted_share(capture);
    std::string text = fmt::format("{}, {} lost", counted(samples_written(capture), "sample"),
                                   capture.counts().lost());
    if (all) text += fmt::format(", {} trusted", percent(trusted, all));
    return text;
}

void name_survivors(const Host& host, const std::vector<int32_t>& pids) {
    constexpr size_t most_named = 8;
    if (pids.empty()) return;
    std::vector<std::string> names;
    for (const int32_t pid : std::span(pids).first(std::min(pids.size(), most_named)))
        names.push_back(fmt::format("{} ({})", status_field(pid, "Name"), pid));
    if (pids.size() > most_named) names.push_back(fmt::format("{} more", pids.size() - most_named));
    host.say(PERFPLUG_NOTE, "still running, and no longer recorded: {}; -p attaches to a process",
             fmt::join(names, ", "));
}

void sum_up(const Host& host, const Request& request, const OutputFile& output, Capture& capture) {
    constexpr uint64_t percent_to_trust = 97, percent_to_cover = 97;
    const CaptureCounts& counts = capture.counts();
    for (const auto& [name, runtime] : capture.runtimes().counts())
        tell_of_runtime(host, request, capture, runtime);
    const uint64_t only_c = tell_of_unread_interpreters(host, capture);
    tell_of_closed_programs(host, capture.closed_programs());
    if (const uint64_t all = counts.written + counts.unsampled;
        100 * counts.written < percent_to_cover * all && counts.unsampled > 2)
        host.say(PERFPLUG_NOTE, "{} of the CPU time has no sample, and is shown as [unsampled]",
                 percent(counts.unsampled, all));
    if (const WallCounts* wall = capture.wall_counts()) tell_of_wall_time(host, request, *wall);
    const uint64_t written = samples_written(capture);
    const std::string& path = request.file_duration ? output.latest_shelved() : output.path();
    host.say(PERFPLUG_NOTE, "wrote {} ({}){}: {}{}",
             output.is_standard_output() ? "the recording" : path, describe_size(capture.size()),
             request.file_duration ? " last; in all files" : "", describe_counts(capture),
             only_c ? fmt::format(", but {} have only an interpreter's C frames",
                                  percent(only_c, written))
                    : "");
    // If all were lost, the host has said so.
    if (written == 0 && counts.lost() == 0 && capture.closed_programs().empty())
        explain_lack_of_samples(host, request, counts.unsampled);
    if (written == 0 || !output.is_regular()) return;
    const std::string input = path == default_output ? "" : " -i " + shell_words({path});
    if (const auto [trusted, all] = trusted_share(capture); 100 * trusted < percent_to_trust * all)
        host.say(PERFPLUG_NOTE, "`perfplug health{}` says what is wrong with the other stacks",
                 input);
    host.say(PERFPLUG_NOTE, "next: perfplug {}{}", request.follows_waits ? "report" : "flamegraph",
             input);
}

} // namespace perfplug::record
