// SPDX-License-Identifier: MIT
#include "plugins/report/settings.h"

#include <strings.h>

#include "common/base/text.h"

namespace perfplug {

const perfplug_option report_options[] = {
    PERFPLUG_OPTION('s', "sort", "KEY,...",
                    "rows by function (default), binary, file, line, thread, comm, process, state"),
    PERFPLUG_OPTION(0, "children", nullptr, "order by total share"),
    PERFPLUG_OPTION(0, "no-children", nullptr, "order by self share (default)"),
    PERFPLUG_OPTION(0, "callers", "FUNCTION", "show the merged tree of its callers"),
    PERFPLUG_OPTION(0, "callees", "FUNCTION", "show the merged tree of what it calls"),
    native_option,
    no_idle_option,
    PERFPLUG_OPTION(0, "percent-limit", "PERCENT", "fold smaller rows, branches or changes away"),
    PERFPLUG_OPTION(0, "diff", "OLD",
                    "show what changed since this recording; repeat it for several runs"),
    PERFPLUG_OPTION(0, "absolute", nullptr, "with --diff, compare amounts and not shares"),
    PERFPLUG_OPTION(0, "threshold", "PERCENT",
                    "with --diff, exit with 1 if a row grew by more, or 3 if unsure"),
    PERFPLUG_OPTION(0, "json", nullptr, "print JSON"),
    PERFPLUG_OPTION(0, "no-pager", nullptr, "don't start a pager"),
    PERFPLUG_OPTION(0, "stdio", nullptr, "accepted as in perf"),
    PERFPLUG_END_OF_OPTIONS,
};

namespace {

// Ours, then perf's. To perf, `pid` means a thread.
constexpr std::pair<const char*, Key> key_names[] = {
    {"function", Key::function}, {"binary", Key::binary}, {"file", Key::file},
    {"line", Key::line},         {"thread", Key::thread}, {"process", Key::process},
    {"comm", Key::comm},         {"sym", Key::function},  {"symbol", Key::function},
    {"dso", Key::binary},        {"srcfile", Key::file},  {"srcline", Key::line},
    {"tid", Key::thread},        {"pid", Key::thread},    {"tgid", Key::process},
    {"state", Key::state},
};

Key key_named(const std::string& name) {
    for (const auto& [known, key] : key_names)
        if (strcasecmp(name.c_str(), known) == 0) return key;
    fail_usage(
        "--sort takes function, binary, file, line, thread, comm, process or state, not '{}'; "
        "--children orders by total",
        name);
}

// Threads and processes have other numbers in another recording, so a diff goes by their names.
Grouping grouping_from(const Host& host) {
    Grouping grouping{{}, host.flag("inline"), host.flag("diff")};
    const char* names = host.flag("sort") ? host.option("sort") : "function";
    for (const std::string_view name : split(names, ',')) {
        Key key = key_named(std::string(name));
        if (host.flag("diff") && (key == Key::thread || key == Key::process)) key = Key::comm;
        if (!grouping.has(key)) grouping.keys.push_back(key);
    }
    if (grouping.keys.empty()) key_named(names);
    if (grouping.has(Key::function) && !grouping.has(Key::binary))
        grouping.keys.insert(std::ranges::find(grouping.keys, Key::function), Key::binary);
    return grouping;
}

std::optional<double> share_from(const Host& host, const char* option) {
    const char* given = host.option(option);
    if (!given) return std::nullopt;
    std::string_view text = trim(given);
    text.remove_suffix(text.ends_with('%'));
    const double number = parse_decimal(trim(text)).value_or(-1);
    if (number < 0) fail_usage("--{} takes a percentage such as 2.5, not '{}'", option, given);
    return number / 100;
}

} // namespace

Settings::Settings(const Host& host)
    : grouping(grouping_from(host)),
      measure(host.flag("children") && !host.flag("no-children") ? Measure::total : Measure::self),
      callers_of(host.option("callers")),
      callees_of(host.option("callees")),
      is_sorted(host.flag("sort")),
      is_absolute(host.flag("absolute")),
      limit(share_from(host, "percent-limit")),
      threshold(share_from(host, "threshold")) {
    for (const std::string_view path : host.options("diff")) old_paths.emplace_back(path);
    for (const char* option : {"callers", "callees", "diff"})
        if (host.flag(option) && trim(host.option(option)).empty())
            fail_usage("--{} is empty; give it a value, or leave it out", option);
    for (const char* option : {"absolute", "threshold"})
        if (host.flag(option) && old_paths.empty()) fail_usage("--{} needs --diff OLD", option);
    for (const char* option : {"sort", "diff"})
        if (host.flag(option) && wants_trees())
            fail_usage(
                "--{} doesn't go with --callers or --callees; --focus narrows it to a function",
                option);
}

} // namespace perfplug
