// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/cpus.h"

#include <unistd.h>

#include <filesystem>
#include <set>

#include "common/base/text.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {

CpuList parse_cpu_list(std::string_view text) {
    std::set<uint32_t> cpus;
    for (const std::string_view range : split(text, ',')) {
        const size_t dash = range.find('-');
        const auto first = parse_number<uint16_t>(trim(range.substr(0, dash)));
        const auto last = parse_number<uint16_t>(trim(range.substr(dash + 1)));
        if (!first || !last || *last < *first) return {};
        for (uint32_t cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
    }
    return {cpus.begin(), cpus.end()};
}

// A chroot may have no /sys.
CpuList online_cpus() {
    const CpuList listed = parse_cpu_list(text_of_file("/sys/devices/system/cpu/online"));
    return listed.empty() ? parse_cpu_list(fmt::format("0-{}", sysconf(_SC_NPROCESSORS_CONF) - 1))
                          : listed;
}

// Only the counters of cores have a file `cpus`; the others have `cpumask`.
std::map<uint32_t, uint32_t> hybrid_pmu_types(const std::string& event_sources) {
    std::map<uint32_t, uint32_t> types;
    unsigned kinds = 0;
    std::error_code is_absent;
    for (const auto& source : std::filesystem::directory_iterator(event_sources, is_absent)) {
        const CpuList cpus = parse_cpu_list(text_of_file(source.path() / "cpus"));
        if (cpus.empty()) continue;
        const auto type = parse_number<uint32_t>(trim(text_of_file(source.path() / "type")));
        for (const uint32_t cpu : cpus) types[cpu] = type.value_or(0);
        ++kinds;
    }
    if (kinds < 2) types.clear();
    return types;
}

} // namespace perfplug::record
