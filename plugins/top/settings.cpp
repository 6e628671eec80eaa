// SPDX-License-Identifier: MIT
#include "plugins/top/settings.h"

#include <fmt/format.h>

#include "common/base/text.h"

namespace perfplug::top {
namespace {

Seconds seconds_of(const Host& host, const char* option, double usual) {
    constexpr double least = 0.1, most = 3600;
    if (!host.flag(option)) return Seconds(usual);
    const double seconds = parse_decimal(trim(host.option(option))).value_or(0);
    if (seconds < least || seconds > most)
        fail_usage("--{} {}: give seconds, from {} to {}", option, host.option(option), least,
                   most);
    return Seconds(seconds);
}

size_t count_of(const Host& host, const char* option, size_t usual) {
    if (!host.flag(option)) return usual;
    const size_t count = parse_number<size_t>(trim(host.option(option))).value_or(0);
    if (!count) fail_usage("--{} {}: give a number above 0", option, host.option(option));
    return count;
}

// Those of these options that were given, for the recorder.
std::vector<std::string> passed_on(const Host& host, std::initializer_list<const char*> names) {
    std::vector<std::string> words;
    for (const char* name : names)
        for (const std::string_view value : host.options(name)) {
            const bool is_flag = std::ranges::any_of(top_options, [&](const perfplug_option& own) {
                return own.name && own.name == std::string_view(name) && !own.value;
            });
            words.push_back(is_flag ? fmt::format("--{}", name)
                                    : fmt::format("--{}={}", name, value));
        }
    return words;
}

std::string title_of_targets(const Host& host, const std::vector<std::string>& targets) {
    if (targets == std::vector<std::string>{"--all-cpus"}) return "All CPUs";
    const char* id = host.flag("pid") ? host.option("pid") : host.option("tid");
    if (targets.size() == 1 && id && parse_number<int32_t>(id))
        return fmt::format("{} {}", trim(text_of_file(fmt::format("/proc/{}/comm", id))), id);
    return fmt::to_string(fmt::join(targets, " "));
}

} // namespace

Settings::Settings(const Host& host, Operands operands)
    : program(operands.empty() ? "" : operands.front()),
      save_path(host.flag("save") ? host.option("save") : ""),
      delay(seconds_of(host, "delay", 1)),
      window(seconds_of(host, "window", 5)),
      iterations(count_of(host, "iterations", SIZE_MAX)),
      entries(count_of(host, "entries", 20)),
      starts_with_threads(host.flag("threads")),
      is_forced(host.flag("force")),
      choices{host.flag("wall"), host.flag("no-idle"), host.flag("children")} {
    const std::vector<std::string> targets =
        passed_on(host, {"pid", "tid", "all-cpus", "cpu", "cgroup", "uid"});
    if (operands.empty() && targets.empty())
        fail_usage(
            "what shall be watched? Give -p PID, or a command, as in `perfplug top -- ./app`, or "
            "-a");
    for (const char* option : {"input", "time", "event", "weight"})
        if (host.flag(option))
            fail_usage("--{} has no use here; it is for a recording, as in `perfplug report`",
                       option);
    if (host.flag("wall") && host.flag("no-wall")) fail_usage("give --wall or --no-wall, not both");
    if (host.flag("save") && (save_path.empty() || save_path == "-"))
        fail_usage("--save needs a file's name");
    title = targets.empty() ? std::string(base_name(program)) : title_of_targets(host, targets);

    // Following every switch of a machine is too dear to be done unasked.
    const bool is_wide = host.flag("all-cpus") || host.flag("cpu") || host.flag("cgroup");
    follows_sleeps = choices.is_wall || !(is_wide || host.flag("no-wall"));
    recorder_words = {"record",
                      "--live",
                      "--output=-",
                      "--no-buildid-cache",
                      follows_sleeps ? "--wall" : "--event=cpu-clock",
                      fmt::format("--freq={}", host.flag("freq") ? host.option("freq") : "249"),
                      host.flag("verbose") ? "--verbose" : "--quiet"};
    std::ranges::copy(targets, std::back_inserter(recorder_words));
    std::ranges::copy(passed_on(host, {"no-bpf", "runtime-flags"}),
                      std::back_inserter(recorder_words));
    if (!operands.empty()) recorder_words.emplace_back("--");
    recorder_words.insert(recorder_words.end(), operands.begin(), operands.end());
}

} // namespace perfplug::top
