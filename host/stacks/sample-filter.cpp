// SPDX-License-Identifier: MIT
#include "host/stacks/sample-filter.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "host/stacks/spans.h"

namespace perfplug {
namespace {

constexpr uint64_t list_file_limit = 64 << 20;

// As in perf, an item like file://PATH stands for that file's lines.
std::set<std::string, std::less<>> parse_names(const Options& options, const char* option) {
    constexpr std::string_view file_prefix = "file://";
    std::set<std::string, std::less<>> names;
    for (size_t i = 0; const char* list = options.at(option, i); ++i) {
        names.emplace(trim(list)); // a C++ name may hold commas of its own
        for (const std::string_view item : split(list, ',')) {
            names.emplace(item);
            if (!item.starts_with(file_prefix)) continue;
            const std::string path(item.substr(file_prefix.size()));
            const std::string lines = read_regular_file(path, list_file_limit);
            for (const std::string_view line : split(lines, '\n')) names.emplace(line);
        }
    }
    return names;
}

// An empty value is a slip, such as --pid "$UNSET". It must not stand for all samples.
void refuse_empty_values(const Options& options) {
    for (const char* option :
         {"comms", "dsos", "symbols", "pid", "tid", "cpu", "event", "time", "focus", "ignore"}) {
        const bool is_open_range = option == std::string_view("time"); // "," has no limits
        for (size_t i = 0; const char* value = options.at(option, i); ++i)
            if (is_open_range ? trim(value).empty() : split(value, ',').empty())
                fail_usage("--{} is empty; give it a value, or leave it out", option);
    }
}

bool is_in(const auto& ranges, uint64_t value) {
    return ranges.empty() || std::ranges::any_of(ranges, [&](auto range) {
               return range.first <= value && value <= range.last;
           });
}

// Whether a comma-separated list has the item, which may hold commas itself: cpu/event=1,umask=2/
bool lists(std::string_view list, std::string_view item) {
    return std::ranges::count(split(list, ','), item) ||
           fmt::format(",{},", list).find(fmt::format(",{},", item)) != list.npos;
}

bool remembered(std::optional<bool>& answer, const auto& decide) {
    if (!answer) answer = decide();
    return *answer;
}

std::vector<TimeRange> parse_times(const Options& options, const Header& header) {
    std::optional<ClosedRange> extent;
    return parse_time_ranges(options.text("time"), [&](bool needs_end) {
        if (!extent) extent = find_extent(header, needs_end);
        if (!extent)
            fail(
                "{} doesn't say when its samples begin and end; give --time in seconds, as "
                "`perfplug script` prints them",
                header.path);
        return *extent;
    });
}

} // namespace

SampleFilter::Ranges SampleFilter::parse_numbers(const Options& options, const char* option) {
    Ranges ranges;
    for (size_t i = 0; const char* list = options.at(option, i); ++i) {
        for (const std::string_view item : split(list, ',')) {
            const size_t dash = item.find('-', 1);
            const auto first = parse_number<int32_t>(trim(item.substr(0, dash)));
            const auto last =
                dash == item.npos ? first : parse_number<int32_t>(trim(item.substr(dash + 1)));
            if (!first || !last || *last < *first)
                fail_usage("--{} {}: give numbers, such as 3 or 0,4-7", option, list);
            ranges.push_back({uint32_t(*first), uint32_t(*last)});
        }
    }
    return ranges;
}

SampleFilter::SampleFilter(const Options& options, const Header& header)
    : comms_(parse_names(options, "comms")),
      dsos_(parse_names(options, "dsos")),
      symbols_(parse_names(options, "symbols")),
      pids_(parse_numbers(options, "pid")),
      tids_(parse_numbers(options, "tid")),
      cpus_(parse_numbers(options, "cpu")),
      times_(parse_times(options, header)),
      any_(std::ranges::any_of(
          std::array{"comms", "dsos", "symbols", "pid", "tid", "cpu", "time", "event"},
          [&](const char* option) { return options.has(option); })) {
    refuse_empty_values(options);
    for (size_t i = 0; const char* list = options.at("event", i); ++i)
        events_ += (i ? "," : "") + std::string(list);
    if (header.events.empty()) return;

    const auto lacks = [&](uint64_t field) {
        return std::ranges::none_of(
            header.events, [&](const Event& event) { return event.attr.sample_type & field; });
    };
    if (!times_.empty() && lacks(PERF_SAMPLE_TIME))
        fail("{} doesn't say when its samples were taken; record with --timestamp", header.path);
    if (!cpus_.empty() && lacks(PERF_SAMPLE_CPU))
        fail("{} doesn't say on which CPU its samples were taken; record with --sample-cpu",
             header.path);
    if (std::ranges::any_of(header.events, [&](const Event& event) { return accept_event(event); }))
        return;
    std::string names;
    for (const Event& event : header.events) names += (names.empty() ? "" : ", ") + event.name;
    fail_usage("{} has no event {}; it has {}", header.path, events_, names);
}

// "cycles" stands for "cycles:u" too.
bool SampleFilter::accept_event(const Event& event) const {
    const std::string_view name = event.name;
    const bool may_have_modifiers = event.attr.type != PERF_TYPE_TRACEPOINT;
    return events_.empty() || lists(events_, name) ||
           (may_have_modifiers && lists(events_, name.substr(0, name.find_first_of(":/"))));
}

bool SampleFilter::accept_module(const Module& module) const {
    return dsos_.contains(module.path) || dsos_.contains(base_name(module.path)) ||
           (module.kind == PERFPLUG_MODULE_KERNEL_MODULE &&
            dsos_.contains(kallsyms_tag(module.path)));
}

bool SampleFilter::accept_place(const perfplug_frame& ip, Symbolizer& symbolizer) const {
    if (!dsos_.empty() && !(ip.module && accept_module(static_cast<const Module&>(*ip.module))))
        return false;
    if (symbols_.empty()) return true;
    const char* name = symbolizer.symbol(ip, PERFPLUG_NAMES).name;
    return (name && symbols_.contains(name)) || symbols_.contains(fmt::format("{:#x}", ip.offset));
}

// Like perf, keep a sample that has no time.
bool SampleFilter::accept_time(uint64_t time) const {
    return time == 0 || is_in(times_, time);
}

bool SampleFilter::accept(const Sample& sample, const perfplug_thread& thread,
                          const perfplug_frame& ip, Symbolizer& symbolizer) {
    const auto accept_thread = [&] {
        return is_in(pids_, uint32_t(thread.pid)) && is_in(tids_, uint32_t(thread.tid)) &&
               (comms_.empty() || comms_.contains(thread.comm));
    };
    return is_in(cpus_, sample.cpu) &&
           remembered(by_event_[sample.event->index],
                      [&] { return accept_event(*sample.event); }) &&
           remembered(by_thread_[thread.id], accept_thread) &&
           remembered(by_place_[ip.place], [&] { return accept_place(ip, symbolizer); });
}

} // namespace perfplug
