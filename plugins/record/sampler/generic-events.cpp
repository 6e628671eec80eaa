// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/generic-events.h"

#include <algorithm>

#include "common/perf-data/attr.h"

namespace perfplug::record {
namespace {

constexpr uint32_t hardware = PERF_TYPE_HARDWARE, software = PERF_TYPE_SOFTWARE;

constexpr std::pair<std::string_view, std::string_view> event_aliases[] = {
    {"cpu-cycles", "cycles"},
    {"branch-instructions", "branches"},
    {"idle-cycles-frontend", "stalled-cycles-frontend"},
    {"idle-cycles-backend", "stalled-cycles-backend"},
    {"faults", "page-faults"},
    {"cs", "context-switches"},
    {"migrations", "cpu-migrations"}};

std::string_view modifiers_in(std::string_view name) {
    return name.substr(std::min(name.find(':'), name.size()));
}

} // namespace

bool GenericEvent::is_clock() const {
    return type == software &&
           (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}

bool GenericEvent::is_cycles() const {
    return type == hardware &&
           (config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_REF_CPU_CYCLES);
}

GenericEvent GenericEvent::as(std::string_view other_name) const {
    return generic_event(std::string(other_name).append(modifiers_in(name))).value_or(*this);
}

std::optional<GenericEvent> generic_event(std::string_view name) {
    constexpr ptrdiff_t highest_precision = 3;
    const std::string_view modifiers = modifiers_in(name);
    std::string_view bare = name.substr(0, name.size() - modifiers.size());
    for (const auto& [alias, usual] : event_aliases)
        if (bare == alias) bare = usual;
    const bool is_hardware = std::ranges::count(hardware_event_names, bare);
    const auto names =
        is_hardware ? std::span<const char* const>(hardware_event_names) : software_event_names;
    const uint64_t config = std::ranges::find(names, bare) - names.begin();
    const ptrdiff_t precision = std::ranges::count(modifiers, 'p');
    if (config == names.size() || bare == "dummy" || precision > highest_precision ||
        modifiers.find_first_not_of("ukp", 1) != modifiers.npos)
        return std::nullopt;
    const bool names_user = modifiers.find('u') != modifiers.npos;
    const bool names_kernel = modifiers.find('k') != modifiers.npos;
    return GenericEvent{.name = std::string(name),
                        .type = is_hardware ? hardware : software,
                        .config = config,
                        .is_user_only = names_user && !names_kernel,
                        .is_kernel_only = names_kernel && !names_user,
                        .precision = uint8_t(precision)};
}

} // namespace perfplug::record
