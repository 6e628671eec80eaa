// SPDX-License-Identifier: MIT
#include "plugins/check/baseline.h"

#include "common/base/text.h"
#include "plugins/check/text-file.h"

namespace perfplug::check {
namespace {

// A kernel's folders have its version in their names, and packing a module doesn't change it.
std::string_view lasting_file_name(std::string_view path) {
    const size_t member = path.ends_with(')') ? path.rfind('(') : path.npos;
    path.remove_prefix(path.rfind('/', member) + 1);
    if (path.starts_with("vmlinux-")) return "vmlinux";
    for (const std::string_view suffix : {".xz", ".zst", ".gz"})
        if (path.ends_with(suffix)) path.remove_suffix(suffix.size());
    const size_t version = path.find(".so.");
    return version == path.npos ? path : path.substr(0, version + std::size(".so") - 1);
}

// Addresses move, and a compiler's clones and parts come and go.
std::string_view lasting_function_name(std::string_view name) {
    if (name.starts_with("0x")) return "?";
    for (const std::string_view mark :
         {".cold", ".constprop.", ".isra.", ".part.", ".llvm.", ".lto_priv."})
        name = name.substr(0, name.find(mark, 1));
    return name;
}

} // namespace

std::string baseline_line(std::string_view file, const FrameFinding& finding) {
    return fmt::format("{}\t{}\t{}", wording(finding.fault).key,
                       trim(printable(lasting_file_name(file))),
                       trim(printable(lasting_function_name(finding.function))));
}

void Baseline::read(const std::string& path) {
    constexpr uint64_t largest_baseline = 1 << 30;
    for_each_line(path, largest_baseline, [&](unsigned number, std::string_view line) {
        // An editor may have turned the tabs into spaces.
        const std::vector<std::string_view> fields =
            split(line, line.find('\t') == line.npos ? ' ' : '\t');
        if (fields.size() != 3)
            fail(
                "{}:{}: not a kind, a file and a function between tabs; write a baseline with "
                "--format baseline",
                path, number);
        ++unused_[fmt::format("{}\t{}\t{}", fields[0], fields[1], fields[2])];
    });
}

size_t Baseline::apply(std::string_view file, std::vector<FrameFinding>& findings) {
    if (unused_.empty()) return 0;
    return std::erase_if(findings, [&](const FrameFinding& finding) {
        const auto known = unused_.find(baseline_line(file, finding));
        if (known == unused_.end() || known->second == 0) return false;
        --known->second;
        return true;
    });
}

size_t Baseline::unused() const {
    size_t total = 0;
    for (const auto& [line, count] : unused_) total += count;
    return total;
}

} // namespace perfplug::check
