// SPDX-License-Identifier: MIT
#include "common/advice/setup.h"

#include <sys/utsname.h>

#include "common/base/text.h"
#include "common/perf-data/attr.h"
#include "common/perf-data/features.h"
#include "common/plugin/recording.h"

namespace perfplug {
namespace {

using Words = std::span<const std::string_view>;

// What is absent or damaged reads as empty.
template <class Read>
auto read_feature(const Host& host, Feature number, std::endian order, Read read) {
    Cursor section(host.feature(number), order);
    try {
        return read(section);
    } catch (const OutOfBounds&) {
        return decltype(read(section))();
    }
}

// `perfplug record` steers perf through a descriptor, and reads its pipe.
Setup::Recorder recorder_of(Words options) {
    if (options.size() > 1 && options[0] == "perfplug") return Setup::Recorder::perfplug;
    const auto is_control = [](std::string_view word) { return word.starts_with("--control=fd:"); };
    const auto is_to_pipe = [](std::string_view option, std::string_view value) {
        return option == "-o" && value == "-";
    };
    return std::ranges::any_of(options, is_control) &&
                   std::ranges::adjacent_find(options, is_to_pipe) != options.end()
               ? Setup::Recorder::perfplug_through_perf
               : Setup::Recorder::perf;
}

// A repaired file has no dumps or branches to walk, but its command line still tells of them.
void read_call_graph(Words options, Setup& setup) {
    constexpr std::string_view option = "--call-graph";
    constexpr uint32_t perfs_dump_size = 8192;
    for (size_t i = 0; i < options.size(); ++i) {
        if (!options[i].starts_with(option)) continue;
        const bool is_attached = options[i].size() > option.size();
        if (!is_attached && i + 1 == options.size()) return;
        const std::vector<std::string_view> mode =
            split(is_attached ? options[i].substr(option.size() + 1) : options[i + 1], ',');
        if (mode.empty()) continue;
        setup.has_branch_stacks = mode[0] == "lbr";
        setup.dump_size =
            mode[0] == "dwarf" ? parse_number<uint32_t>(mode.back()).value_or(perfs_dump_size) : 0;
    }
}

void read_command_line(Words words, Setup& setup) {
    setup.command_line = " ";
    for (const std::string_view word : words) setup.command_line.append(word) += ' ';
    const Words options(words.begin(), std::ranges::find(words, "--"));
    setup.is_system_wide =
        std::ranges::count(options, "-a") || std::ranges::count(options, "--all-cpus");
    if (!setup.is_repaired) return;
    setup.recorder = recorder_of(options);
    read_call_graph(options, setup);
}

void locate(const Host& host, std::endian order, Setup& setup) {
    if (const char* given = host.option("symfs")) setup.symfs = given;
    setup.kernel_release = read_feature(host, FEATURE_OSRELEASE, order, read_string);
    utsname here{};
    uname(&here);
    // A recorder that was killed left no name, and such a file rarely travels.
    const std::string_view name = read_feature(host, FEATURE_HOSTNAME, order, read_string);
    setup.is_this_host = name.empty() || name == here.nodename;
    setup.is_this_kernel = setup.is_this_host && setup.kernel_release == here.release;
}

} // namespace

Setup setup_of(const Host& host, const perfplug_recording& recording,
               const perfplug_profile& profile) {
    const std::endian order = byte_order(recording.big_endian);
    Setup setup;
    setup.arch = arch_for(recording.machine);
    setup.is_repaired = recording.is_repaired != 0;
    setup.host_has_dumps = host.can(PERFPLUG_REGISTERS);
    for (const perfplug_event* event : events_of(recording)) {
        const perf_event_attr attr = decode_attr(bytes_of(event->attr, event->attr_size), order);
        setup.pace.add_event(attr, event->name);
        setup.dump_size = std::max(setup.dump_size, attr.sample_stack_user);
        setup.max_stack = std::max<uint32_t>(setup.max_stack, attr.sample_max_stack);
        if (event->id == 0) setup.excludes_kernel = attr.exclude_kernel;
    }
    read_command_line(read_feature(host, FEATURE_CMDLINE, order, read_strings), setup);
    locate(host, order, setup);
    for (const perfplug_tally* tally : tallies_of(profile)) {
        setup.deepest = std::max(setup.deepest, tally->stack->recorded_count);
        if (tally->stack->reason == PERFPLUG_NO_CHAIN && dump_size(*tally->event, order))
            setup.has_unused_dumps = true;
    }
    return setup;
}

} // namespace perfplug
