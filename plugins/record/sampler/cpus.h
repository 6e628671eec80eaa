// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace perfplug::record {

using CpuList = std::vector<uint32_t>; // sorted

// From text such as "0,4-7". Empty if that is no such list.
CpuList parse_cpu_list(std::string_view text);

CpuList online_cpus();

// On a machine with several kinds of core: the type of each CPU's counters. Otherwise empty.
std::map<uint32_t, uint32_t> hybrid_pmu_types(
    const std::string& event_sources = "/sys/bus/event_source/devices");

} // namespace perfplug::record
