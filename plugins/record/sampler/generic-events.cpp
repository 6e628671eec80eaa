// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/generic-events.h"

#include <algorithm>

namespace perfplug::record {
namespace {

struct EventName {
    std::string_view name, alias;
    uint32_t type;
    uint64_t config;
};

constexpr uint32_t hardware = PERF_TYPE_HARDWARE, software = PERF_TYPE_SOFTWARE;

constexpr EventName event_names[] = {
    {"cycles", "cpu-cycles", hardware, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", "", hardware, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", "", hardware, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", "", hardware, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", "branch-instructions", hardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", "", hardware, PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", "", hardware, PERF_COUNT_HW_BUS_CYCLES},
    {"stalled-cycles-frontend", "idle-cycles-frontend", hardware,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", "idle-cycles-backend", hardware,
     PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"ref-cycles", "", hardware, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"cpu-clock", "", software, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", "", software, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", "faults", software, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", "", software, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", "", software, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", "cs", software, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", "migrations", software, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"alignment-faults", "", software, PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", "", software, PERF_COUNT_SW_EMULATION_FAULTS},
};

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
    const std::string_view modifiers = modifiers_in(name), bare = name.substr(0, name.find(':'));
    const EventName* known = std::ranges::find_if(event_names, [&](const EventName& event) {
        return event.name == bare || event.alias == bare;
    });
    const ptrdiff_t precision = std::ranges::count(modifiers, 'p');
    if (bare.empty() || known == std::end(event_names) || precision > highest_precision ||
        modifiers.find_first_not_of("ukp", 1) != modifiers.npos)
        return std::nullopt;
    const bool names_user = modifiers.find('u') != modifiers.npos;
    const bool names_kernel = modifiers.find('k') != modifiers.npos;
    return GenericEvent{.name = std::string(name),
                        .type = known->type,
                        .config = known->config,
                        .is_user_only = names_user && !names_kernel,
                        .is_kernel_only = names_kernel && !names_user,
                        .precision = uint8_t(precision)};
}

} // namespace perfplug::record
