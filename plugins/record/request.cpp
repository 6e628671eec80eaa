// SPDX-License-Identifier: MIT
#include "plugins/record/request.h"

#include <absl/strings/str_replace.h>

#include <cmath>

#include "common/base/text.h"

namespace perfplug::record {
namespace {

std::chrono::duration<double> parse_duration(const Host& host, const char* option) {
    constexpr std::pair<std::string_view, double> units[] = {{"", 1},   {"s", 1},    {"ms", 0.001},
                                                             {"m", 60}, {"h", 3600}, {"d", 86400}};
    const std::string_view given = host.option(option);
    const std::string_view text = trim(given);
    double number = 0;
    const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
    for (const auto& [unit, seconds] : units)
        if (trim({end, text.end()}) == unit && number > 0 && std::isfinite(number))
            return std::chrono::duration<double>(number * seconds);
    fail_usage("--{} {}: give a time above 0, such as 10, 500ms or 2m", option, given);
}

// perf samples each hit of a tracepoint or a breakpoint, unless it is given a rate. Their names
// have a colon that is followed by more than modifiers.
bool names_tracepoint(std::string_view events) {
    return std::ranges::any_of(split(events, ','), [](std::string_view event) {
        event = event.substr(0, event.find('/'));
        return event.find_first_not_of(":}ukhpIGHPSDWebR", event.find(':')) != event.npos;
    });
}

std::optional<uint32_t> wished_rate(const Host& host) {
    constexpr uint32_t any_high_rate = 100'000; // as for -F max
    if (const char* rate = host.option("freq"))
        return parse_number<uint32_t>(trim(rate)).value_or(any_high_rate);
    const std::vector<std::string_view> events = host.options("event");
    const bool is_counted = host.flag("count") || (host.flag("off-cpu") && events.empty()) ||
                            std::ranges::any_of(events, names_tracepoint);
    return is_counted ? std::optional(0U) : std::nullopt;
}

std::optional<uint32_t> wished_dump_size(const Host& host) {
    constexpr uint32_t default_of_perf = 8192;
    if (!host.flag("call-graph"))
        return host.flag("frame-pointers") ? std::optional(0U) : std::nullopt;
    const std::vector<std::string_view> parts = split(host.option("call-graph"), ',');
    if (parts.empty() || parts[0] != "dwarf") return 0;
    return parse_number<uint32_t>(parts.back()).value_or(default_of_perf);
}

// Those of these options that were given, as perf spells them.
WordList words_for(const Host& host, std::initializer_list<std::string_view> names) {
    WordList words;
    for (const perfplug_option& option : record_options) {
        if (!option.name || !std::ranges::count(names, option.name)) continue;
        for (const std::string_view value : host.options(option.name)) {
            words.push_back(option.letter ? std::string{'-', option.letter}
                                          : fmt::format("--{}", option.name));
            if (option.value) words.emplace_back(value);
        }
    }
    return words;
}

std::vector<int32_t> ids_of(const Host& host, const char* option) {
    if (!host.flag(option)) return {};
    if (host.options(option).size() > 1) // perf would take only the last
        fail_usage("--{} is given twice; give one list, such as 123,456", option);
    std::vector<int32_t> ids;
    for (const std::string_view word : split(host.option(option), ','))
        ids.push_back(parse_number<int32_t>(word).value_or(0));
    // There is none after `-p "$(pgrep app)"` if the app doesn't run.
    if (ids.empty() || std::ranges::min(ids) <= 0)
        fail_usage("--{} {}: give process ids, such as 123 or 123,456", option,
                   host.option(option));
    return ids;
}

void refuse_beside_wall(const Host& host) {
    constexpr std::pair<const char*, const char*> misfits[] = {
        {"off-cpu", "which is a part of it; give one of them"},
        {"event", "since it samples by the clock; --off-cpu takes other events"},
        {"count", "since it samples by the clock; -F gives the rate"},
        {"cpu", "since it follows threads to any CPU; give -a, -G or -p"}};
    for (const auto& [option, reason] : misfits)
        if (host.flag(option)) fail_usage("--wall doesn't go with --{}, {}", option, reason);
}

} // namespace

Request::Request(const Host& host, Operands operands)
    : command(operands.begin(), operands.end()),
      output(host.flag("output") ? host.option("output") : default_output),
      is_wall(host.flag("wall")),
      follows_waits(is_wall || host.flag("off-cpu")),
      is_live(host.flag("live")),
      fills_cache(!host.flag("no-buildid-cache")),
      sets_runtime_flags(host.flag("runtime-flags") && !host.flag("no-runtime-flags")),
      keeps_data_maps(host.flag("data")),
      names_clock(host.flag("clockid")),
      inherits(!host.flag("no-inherit") && (host.flag("pid") || !host.flag("tid"))),
      events(words_for(host, {"event"})),
      targets(words_for(host, {"pid", "tid", "all-cpus", "cpu", "cgroup", "uid"})),
      passed_on(words_for(host, {"no-inherit", "freq", "count", "call-graph", "frame-pointers",
                                 "mmap-pages", "clockid", "data"})),
      processes(ids_of(host, "pid")),
      threads(ids_of(host, "tid")),
      wishes{.rate = wished_rate(host),
             .dump_size = wished_dump_size(host),
             .sizes_buffers = host.flag("mmap-pages"),
             .is_system_wide = host.flag("all-cpus") || host.flag("cgroup")} {
    if (command.empty() && targets.empty())
        fail_usage(
            "what shall be recorded? Give a command, as in `perfplug record -- ./app`, "
            "or -p PID, or -a");
    if (host.flag("input")) fail_usage("--input has no use here; -o names the recording to write");
    if (host.flag("time")) fail_usage("--time has no use here; --duration says how long to record");
    if (host.flag("duration")) duration = parse_duration(host, "duration");
    read_switching(host);
    if (is_wall) refuse_beside_wall(host);
    if (output.empty()) fail_usage("-o needs a file's name");
    if (sets_runtime_flags && command.empty())
        fail_usage("--runtime-flags needs a command to start; a process that runs is left alone");
    // perf would refuse a control group beside a command, without this.
    if (host.flag("cgroup") && !host.flag("all-cpus") && !host.flag("cpu"))
        targets.emplace_back("-a");
    for (const std::string_view word : host.options("perf-option")) passed_on.emplace_back(word);
}

void Request::read_switching(const Host& host) {
    constexpr std::chrono::milliseconds shortest_file(100);
    if (host.flag("switch-output"))
        file_duration = std::max<std::chrono::duration<double>>(
            parse_duration(host, "switch-output"), shortest_file);
    const char* most = host.option("switch-max-files");
    if (!most) return;
    if (!file_duration) fail_usage("--switch-max-files needs --switch-output TIME");
    most_files = parse_number<size_t>(trim(most)).value_or(0);
    if (!most_files) fail_usage("--switch-max-files {}: give a number above 0", most);
}

std::vector<int32_t> Request::attached() const {
    std::vector<int32_t> ids = processes;
    ids.insert(ids.end(), threads.begin(), threads.end());
    return ids;
}

std::string shell_words(const WordList& words) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) || std::string_view("%+,-./:=@_").find(char(c)) != std::string::npos;
    };
    std::string line;
    for (const std::string& word : words) {
        if (!line.empty()) line += ' ';
        const bool is_bare = !word.empty() && std::ranges::all_of(word, is_plain);
        line += is_bare ? word : '\'' + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + '\'';
    }
    return line;
}

} // namespace perfplug::record
