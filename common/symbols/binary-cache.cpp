// SPDX-License-Identifier: MIT
#include "common/symbols/binary-cache.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/symbols/jit-map.h"
#include "common/symbols/running-kernel.h"
#include "common/symbols/symbol-lines.h"

namespace perfplug {

Binary* BinaryCache::find(std::string_view name, std::string_view build_id, uint16_t machine) {
    const WantedFile wanted{std::string(name), std::string(build_id), machine};
    const auto [entry, is_new] = found_.try_emplace({wanted.name, wanted.build_id, machine});
    if (is_new) entry->second = look_for(wanted);
    return entry->second;
}

Binary* BinaryCache::look_for(const WantedFile& wanted) {
    const bool is_vdso = wanted.name.starts_with("[vdso");
    const bool is_path = wanted.name.starts_with('/') && !wanted.name.starts_with("//");
    if (!is_path && wanted.build_id.empty()) return nullptr; // such as [heap] and //anon
    if (is_path && wanted.build_id.empty() && search_.is_data_file(wanted.name)) {
        search_.trace(fmt::format("{}: not an ELF file", wanted.name));
        return nullptr;
    }
    try {
        if (auto own = is_vdso ? own_vdso() : std::nullopt; own && mismatch(*own, wanted).empty())
            return &add(std::move(*own), wanted.name);
        return &add(search_.find_code(wanted), wanted.name);
    } catch (const Error& error) {
        if (const auto offer = offered_.find(wanted.build_id); offer != offered_.end())
            if (auto file = search_.first_match({offer->second}, wanted))
                return &add(std::move(*file), wanted.name);
        report_absence(fmt::format(
            "{}; its frames stay unnamed and unchecked{}", error.what(),
            absences_ ? ""
                      : ". Pass --symfs with a copy of the recorded machine's files, or unpack "
                        "its `perf archive` in ~/.debug"));
        return nullptr;
    }
}

// A recording from another machine can lack hundreds of files.
void BinaryCache::report_absence(const std::string& message) {
    constexpr unsigned most_warnings = 5;
    if (++absences_ <= most_warnings) return search_.warn(message);
    search_.warn("more files are missing or changed; -v lists them all");
    search_.trace(message);
}

Binary& BinaryCache::open(const std::string& path) {
    Binary*& binary = opened_[path];
    if (!binary) {
        ElfFile file = ElfFile::open(path);
        const Handle<char, std::free> real(realpath(path.c_str(), nullptr));
        binary = &add(std::move(file), real ? real.get() : path);
    }
    return *binary;
}

Binary& BinaryCache::add(ElfFile file, const std::string& name) {
    return binaries_.emplace_back(binaries_.size(), std::move(file), name, search_);
}

const SymbolTable& BinaryCache::jit_symbols(const std::string& name) {
    const auto [entry, is_new] = jit_symbols_.try_emplace(name);
    if (is_new) entry->second = read_jit_map(name);
    return entry->second;
}

SymbolTable BinaryCache::read_jit_map(const std::string& name) {
    const std::string in_symfs = search_.options().symfs + name;
    const std::string& path = is_regular_file(in_symfs) ? in_symfs : name;
    try {
        JitMap map = parse_jit_map(read_all(open_regular_file(path), path, largest_symbol_file));
        if (map.bad_lines)
            search_.warn(fmt::format("{}: skipped {} not of the form \"START SIZE name\"", path,
                                     counted(map.bad_lines, "line")));
        else if (map.symbols.empty())
            fail("{}: is empty", path);
        return std::move(map.symbols);
    } catch (const Error& error) {
        report_absence(
            fmt::format("{}; that process's JIT code stays unnamed. Have its runtime "
                        "write the file, as `node --perf-basic-prof` does",
                        error.what()));
        return {};
    }
}

} // namespace perfplug
