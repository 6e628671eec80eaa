// SPDX-License-Identifier: MIT
#include "common/check/outcome.h"

#include "common/check/causes.h"

namespace perfplug::check {
namespace {

uint64_t listed_address(uint64_t address, const Image& image) {
    const Region* region = image.region_at(address);
    return image.is_relocatable() && region ? address - region->start : address;
}

std::string name_of(const CheckedFunction& function, const Image& image) {
    if (!function.name.empty()) return std::string(function.name);
    return fmt::format("{:#x}", listed_address(function.start, image));
}

FrameFinding finding_of(const Violation& violation, const CheckedFunction& function,
                        const Image& image, const CheckedFunctions& functions) {
    FrameFinding finding;
    finding.fault = violation.fault;
    finding.function = name_of(function, image);
    finding.function_start = listed_address(function.start, image);
    finding.function_end = finding.function_start + (function.end - function.start);
    finding.section = image.region_at(violation.address)->section->name;
    finding.position = position_of(violation.address, image, functions);
    finding.detail = violation.detail;
    finding.omitted_steps = violation.omitted_steps;
    return finding;
}

void count(const CheckedFunction& function, const FunctionOutcome& outcome,
           FunctionCounts& counts) {
    if (outcome.violations.empty() && outcome.doubt != Doubt::none) {
        ++(is_exemption(outcome.doubt) ? counts.exempt : counts.not_analysed);
    } else if (!function.is_cold_part) {
        ++counts.checked;
        counts.callers += outcome.calls;
        counts.with_frames += outcome.calls && !outcome.has(Fault::no_frame);
    }
}

void add_line(Dwarf_Die& unit, uint64_t address, FrameFinding& finding) {
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    int number = 0;
    if (!file || dwarf_lineno(line, &number) != 0 || number <= 0) return;
    finding.source_file = file;
    finding.line = number;
}

// By the units' own ranges, since clang writes no .debug_aranges.
void add_source_lines(Dwarf* dwarf, std::multimap<uint64_t, FrameFinding*> wanted) {
    if (!dwarf) return;

    Dwarf_CU* next = nullptr;
    Dwarf_Die unit;
    while (dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0) {
        Dwarf_Addr base = 0, start = 0, end = 0;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;) {
            if (start == 0) continue; // code that the linker discarded
            auto item = wanted.lower_bound(start);
            for (; item != wanted.end() && item->first < end; item = wanted.erase(item))
                add_line(unit, item->first, *item->second);
        }
    }
}

} // namespace

CodePosition position_of(uint64_t address, const Image& image, const CheckedFunctions& functions) {
    const uint64_t listed = listed_address(address, image);
    if (const CheckedFunction* function = functions.at(address))
        return {name_of(*function, image), true, address - function->start, listed};
    const Region* region = image.region_at(address);
    if (!region) return {"", false, address, address};
    return {std::string(region->section->name), false, address - region->start, listed};
}

std::string label_of(uint64_t address, const Image& image, const CheckedFunctions& functions) {
    if (const std::string_view name = image.import_at(address); !name.empty())
        return std::string(name);
    const CodePosition position = position_of(address, image, functions);
    if (position.name.empty() || position.offset == 0) return position.name;
    return fmt::format("{}+{:#x}", position.name, position.offset);
}

void conclude(CheckJob& job, Image& image, const CheckedFunctions& functions,
              const FileOutcome& results) {
    FileReport& report = job.report;
    // Only a name tells the call that such prologues make from others.
    if (const Runtime* runtime = runtime_with_table(image.elf());
        runtime && image.is_stripped() && !image.index().table()) {
        report.refusal = fmt::format(
            "it is stripped, and its {} runtime's table of functions can't be read", runtime->name);
        return;
    }
    report.is_relocatable = image.is_relocatable();
    report.uses_orc = uses_orc(image.elf());
    const bool lacks_flag =
        report.uses_orc || is_built_without_frames(image, functions, results.outcomes);
    if (lacks_flag)
        report.missing_flag =
            image.is_kernel() ? results.kernel_flag : job.arch.abi.frame_pointer_flags;

    std::vector<uint64_t> addresses;
    std::vector<std::pair<uint64_t, Doubt>> doubts;
    for (const CheckedFunction& function : functions.all()) {
        const FunctionOutcome& outcome = results.outcomes[functions.index_of(function)];
        count(function, outcome, report.counts);
        report.has_judged_call |= outcome.calls;
        if (outcome.violations.empty() && outcome.doubt != Doubt::none)
            doubts.emplace_back(outcome.doubt_address, outcome.doubt);
        for (const Violation& violation : outcome.violations) {
            FrameFinding finding = finding_of(violation, function, image, functions);
            finding.hint = hint_for(violation, function, image, lacks_flag);
            for (const uint64_t step : violation.path)
                finding.path.push_back(
                    {position_of(step, image, functions), results.disassemble(step)});
            report.findings.push_back(std::move(finding));
            addresses.push_back(violation.address);
        }
    }

    for (const uint64_t address : results.stray_code)
        doubts.emplace_back(address, Doubt::no_function);
    report.counts.not_analysed += results.stray_code.size();
    std::ranges::sort(doubts);
    for (const auto& [address, doubt] : doubts)
        report.omissions.push_back({doubt, position_of(address, image, functions)});

    std::multimap<uint64_t, FrameFinding*> wanted;
    for (size_t index = 0; job.options.wants_lines && index < addresses.size(); ++index)
        wanted.emplace(addresses[index], &report.findings[index]);
    if (!wanted.empty()) add_source_lines(image.dwarf(), std::move(wanted));
    for (FrameFinding& finding : report.findings)
        if (finding.hint == Hint::inline_assembly &&
            (finding.source_file.ends_with(".S") || finding.source_file.ends_with(".s")))
            finding.hint = Hint::none;
}

} // namespace perfplug::check
