// SPDX-License-Identifier: MIT
#include "common/symbols/perf-maps.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/symbols/running-process.h"
#include "common/symbols/symbol-lines.h"

namespace perfplug {

std::string perf_map_name(int32_t pid) {
    return fmt::format("/tmp/perf-{}.map", pid);
}

std::optional<int32_t> pid_of_perf_map(std::string_view name) {
    constexpr std::string_view prefix = "/tmp/perf-", suffix = ".map";
    if (!name.starts_with(prefix) || !name.ends_with(suffix)) return std::nullopt;
    name.remove_prefix(prefix.size());
    name.remove_suffix(suffix.size());
    return parse_number<int32_t>(name);
}

std::string find_perf_map(int32_t pid, const SearchPlaces& places) {
    const std::string name = perf_map_name(pid);
    std::vector<std::string> paths = places.in_added_folders(name);
    paths.insert(paths.begin(), name);
    // In a container, the process has a /tmp of its own and knows itself by another pid.
    paths.insert(paths.begin(), path_in_process(pid, perf_map_name(inner_pid(pid))));
    if (!places.symfs.empty()) paths.insert(paths.begin(), places.in_symfs(name));

    const auto found = std::ranges::find_if(paths, is_regular_file);
    if (found == paths.end()) return "";
    return is_same_file(*found, name) ? name : *found;
}

JitMap parse_jit_map(std::string text) {
    NameStore names;
    std::vector<Symbol> symbols;
    size_t bad_lines = 0;
    for (SymbolLines lines(names.keep(std::move(text))); lines.next();) {
        const auto start = lines.hex_number(), size = lines.hex_number();
        if (start && size && !lines.rest().empty())
            symbols.push_back(
                {*start, *start + std::max<uint64_t>(*size, 1), lines.terminate(lines.rest())});
        else
            ++bad_lines;
    }
    return {SymbolTable(std::move(symbols), std::move(names)), bad_lines};
}

void PerfMaps::report_absence(std::string_view problem) {
    search_.warn_of_file(
        fmt::format("{}; that process's JIT code stays unnamed. `perfplug health` says how "
                    "to have its runtime write the file",
                    problem));
}

SymbolTable PerfMaps::parse(std::string text, const std::string& path) {
    search_.charge(text.size() + std::ranges::count(text, '\n') * sizeof(Symbol), path);
    search_.trace(fmt::format("JIT code: using {}", path));
    JitMap map = parse_jit_map(std::move(text));
    if (map.bad_lines)
        search_.warn(fmt::format("{}: skipped {} not of the form \"START SIZE name\"", path,
                                 counted(map.bad_lines, "line")));
    else if (map.symbols.empty())
        fail("{}: is empty", path);
    return std::move(map.symbols);
}

const std::optional<SymbolTable>& PerfMaps::symbols_of(int32_t pid) {
    const auto [entry, is_new] = by_pid_.try_emplace(pid);
    if (!is_new) return entry->second;
    try {
        if (const auto stored = stored_.find(perf_map_name(pid)); stored != stored_.end())
            entry->second = stored->second.empty()
                                ? SymbolTable()
                                : parse(stored->second, "the recording's copy of " + stored->first);
        else if (const std::string path = find_perf_map(pid, search_.places()); !path.empty())
            entry->second = parse(read_regular_file(path, largest_symbol_file), path);
    } catch (const Error& error) {
        report_absence(error.what());
        entry->second.emplace();
    }
    return entry->second;
}

const Symbol* PerfMaps::find(std::span<const int32_t> lineage, uint64_t address) {
    bool has_map = false;
    for (const int32_t pid : lineage) {
        const std::optional<SymbolTable>& symbols = symbols_of(pid);
        if (const Symbol* symbol = symbols ? symbols->find(address) : nullptr) return symbol;
        has_map = has_map || symbols;
    }
    if (!has_map && !lineage.empty() && reported_.insert(lineage.back()).second)
        report_absence(fmt::format("{}: {}", perf_map_name(lineage.back()), std::strerror(ENOENT)));
    return nullptr;
}

} // namespace perfplug
