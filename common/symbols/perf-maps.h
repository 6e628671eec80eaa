// SPDX-License-Identifier: MIT
// Finds and reads the perf maps of processes, each once.
#pragma once

#include <map>
#include <set>
#include <span>

#include "common/symbols/file-search.h"
#include "common/symbols/symbol-table.h"

namespace perfplug {

// "/tmp/perf-PID.map", and back.
std::string perf_map_name(int32_t pid);
std::optional<int32_t> pid_of_perf_map(std::string_view name);

// Where that file is: below --symfs, in the process's container while that runs, in /tmp, or in
// --search-path. Empty if it is nowhere.
std::string find_perf_map(int32_t pid, const SearchPlaces& places);

// A JIT compiler lists its code there: "START SIZE name", the numbers in hex.
struct JitMap {
    SymbolTable symbols;
    size_t bad_lines = 0;
};

JitMap parse_jit_map(std::string text);

class PerfMaps {
public:
    // Texts by perf_map_name().
    using Stored = std::map<std::string, std::string, std::less<>>;

    // The maps that a recording holds come before any file. Both arguments must outlive this.
    PerfMaps(const FileSearch& search, const Stored& stored) : search_(search), stored_(stored) {}

    // `lineage` is a process, and then those from which it inherited JIT code by forking. Warns if
    // none of them has a map.
    const Symbol* find(std::span<const int32_t> lineage, uint64_t address);

private:
    const std::optional<SymbolTable>& symbols_of(int32_t pid);
    SymbolTable parse(std::string text, const std::string& path);
    void report_absence(std::string_view problem);

    const FileSearch& search_;
    const Stored& stored_;
    std::map<int32_t, std::optional<SymbolTable>> by_pid_; // empty if it has no map
    std::set<int32_t> reported_;
};

} // namespace perfplug
