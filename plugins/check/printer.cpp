// SPDX-License-Identifier: MIT
#include "plugins/check/printer.h"

#include <utility>

#include "common/base/text.h"
#include "common/symbols/demangle.h"
#include "plugins/check/baseline.h"

namespace perfplug::check {
namespace {

constexpr size_t screenful = 20; // of findings; with more, a breakdown follows them
constexpr size_t most_rows = 10;

// Rounding never gives 100% or 0%, which would hide the exceptions.
std::string percent(uint64_t part, uint64_t whole) {
    const double share = whole == 0 ? 0 : 100.0 * double(part) / double(whole);
    if (part != 0 && share < 0.1) return "<0.1%";
    return fmt::format("{:.1f}%", part == whole ? share : std::min(share, 99.9));
}

std::string objtool_message(const FrameFinding& finding) {
    const CodePosition& position = finding.position;
    const std::string_view words = wording(finding.fault).text;
    if (finding.fault == Fault::falls_through) {
        if (finding.detail.empty()) return finding.section + ": unexpected end of section";
        return fmt::format("{}() {} {}()", finding.function, words, finding.detail);
    }
    const std::string line = fmt::format("{}{}+{:#x}: {}", position.name,
                                         position.in_function ? "()" : "", position.offset, words);
    return finding.fault == Fault::state_mismatch ? line + ": " + finding.detail : line;
}

std::string summary_of(const CheckTotals& totals, bool is_verbose) {
    const FunctionCounts& counts = totals.functions;
    std::string text = fmt::format("{} checked in {}", counted(counts.checked, "function"),
                                   counted(totals.files, "file"));
    if (counts.callers != 0)
        text += fmt::format("; {} of the {} that call have frames ({})", counts.with_frames,
                            counts.callers, percent(counts.with_frames, counts.callers));
    text += "; " + counted(totals.findings, "finding");
    const auto add = [&](uint64_t count, const std::string& what) {
        if (count != 0) text += ", " + what;
    };
    add(totals.suppressed, fmt::format("{} suppressed", totals.suppressed));
    add(totals.in_baseline, fmt::format("{} in the baseline", totals.in_baseline));
    add(counts.not_analysed,
        fmt::format("{} not analysed", counted(counts.not_analysed, "function")));
    add(counts.exempt, fmt::format("{} exempt", counts.exempt));
    add(totals.refused_files, counted(totals.refused_files, "file") + " not analysed");
    add(totals.unreadable_files, counted(totals.unreadable_files, "file") + " unreadable");
    add(totals.other_files, counted(totals.other_files, "other file") + " ignored");
    if (!is_verbose && counts.not_analysed + totals.refused_files != 0) text += " (-v lists them)";
    return text;
}

} // namespace

FindingPrinter::FindingPrinter(Host host, FindingFormat format)
    : host_(host),
      format_(format),
      is_verbose_(host.flag("verbose")),
      is_summary_only_(host.flag("summary")),
      demangles_(format == FindingFormat::text && !host.flag("no-demangle")) {}

std::string FindingPrinter::position_text(const CodePosition& position) const {
    return fmt::format("{}+{:#x}", demangles_ ? demangle(position.name.c_str()) : position.name,
                       position.offset);
}

// In the formats that programs parse, notes go to stderr.
void FindingPrinter::note(const std::string& line) {
    if (format_ == FindingFormat::text)
        host_.print("{}\n", printable(line));
    else
        host_.say(PERFPLUG_NOTE, "{}", line);
}

void FindingPrinter::note_orc(const std::string& file) {
    if (std::exchange(has_noted_orc_, true)) return;
    const bool hides = format_ == FindingFormat::text && !is_verbose_ && !host_.flag("input");
    note(fmt::format(
        "{}: note: this kernel unwinds by ORC and doesn't use frame pointers, so perf's "
        "kernel stacks don't need them; to have them, rebuild it with "
        "CONFIG_UNWINDER_FRAME_POINTER=y{}",
        file, hides ? "; -v lists the findings in ORC code" : ""));
}

void FindingPrinter::print(const CheckedFile& checked, const FrameFinding& finding,
                           std::optional<SampleShare> share) {
    const std::string& file = checked.name;
    if (format_ == FindingFormat::baseline)
        return baseline_lines_.push_back(baseline_line(file, finding));
    if (format_ == FindingFormat::text &&
        (is_summary_only_ || (checked.report.uses_orc && !is_verbose_)))
        return;
    if (format_ == FindingFormat::json)
        return host_.write(json_.add(file, finding, share ? &*share : nullptr));
    if (format_ == FindingFormat::objtool)
        host_.print("{}: warning: objtool: {}\n", printable(file),
                    printable(objtool_message(finding)));
    else if (!share || share->samples != 0 || is_verbose_)
        print_text(file, finding, share);
    else
        return;
    print_path(finding);
    if (finding.hint != Hint::none && hints_given_.emplace(file, finding.hint).second)
        note(fmt::format("{}: note: {}: {}", file, position_text(finding.position),
                         wording(finding.hint).text));
}

void FindingPrinter::print_text(const std::string& file, const FrameFinding& finding,
                                std::optional<SampleShare> share) {
    const bool has_line = finding.line != 0;
    std::string line = has_line ? fmt::format("{}:{}", finding.source_file, finding.line) : file;
    line += ": warning: " + position_text(finding.position);
    if (!finding.position.in_function) line += fmt::format(" (for {})", finding.function);
    if (finding.fault != Fault::falls_through)
        line += fmt::format(": {}{}{}", wording(finding.fault).text,
                            finding.detail.empty() ? "" : ": ", finding.detail);
    else if (finding.detail.empty())
        line += ": falls through the end of section " + finding.section;
    else
        line += fmt::format(": {} {}", wording(finding.fault).text,
                            demangles_ ? demangle(finding.detail.c_str()) : finding.detail);
    if (has_line) line += fmt::format(" (in {})", file);
    if (share)
        line += fmt::format(" [{}, {}]", counted(share->samples, "sample"),
                            percent(share->samples, share->of));
    host_.print("{}\n", printable(line));
}

void FindingPrinter::print_path(const FrameFinding& finding) {
    if (finding.omitted_steps != 0)
        host_.print("    ({} before these)\n", counted(finding.omitted_steps, "instruction"));
    for (const PathStep& step : finding.path)
        host_.print("  {} {:<24} {}\n", &step == &finding.path.back() ? '>' : ' ',
                    printable(position_text(step.position)), printable(step.text));
}

void FindingPrinter::print_notes(const CheckedFile& file) {
    const FileReport& report = file.report;
    if (format_ == FindingFormat::json) return json_.add(file);
    if (is_summary_only_) return;
    if (!report.missing_flag.empty() && !report.findings.empty() && !report.uses_orc)
        note(fmt::format("{}: note: built without frame pointers; rebuild it with {}", file.name,
                         report.missing_flag));
    if (!is_verbose_) return;
    if (!report.refusal.empty())
        note(fmt::format("{}: note: not analysed: {}", file.name, report.refusal));
    for (const Omission& omission : report.omissions)
        note(fmt::format("{}: note: {}: {}: {}", file.name, position_text(omission.position),
                         is_exemption(omission.doubt) ? "exempt" : "not analysed",
                         wording(omission.doubt).text));
}

void FindingPrinter::print_rows(std::string_view title, std::span<const Breakdown::Row> rows) {
    if (rows.empty()) return;
    note(fmt::format("findings by {}:", title));
    const size_t listed =
        is_verbose_ || is_summary_only_ ? rows.size() : std::min(rows.size(), most_rows);
    for (const Breakdown::Row& row : rows.first(listed))
        note(fmt::format("{:8}  {}", row.findings, row.text));
    uint64_t rest = 0;
    for (const Breakdown::Row& row : rows.subspan(listed)) rest += row.findings;
    if (rest != 0)
        note(fmt::format("{:8}  {} more (--summary lists them)", rest, rows.size() - listed));
}

void FindingPrinter::finish(const CheckTotals& totals) {
    if (format_ == FindingFormat::baseline) {
        std::ranges::sort(baseline_lines_);
        host_.print("{}\n", baseline_header);
        for (const std::string& line : baseline_lines_) host_.print("{}\n", line);
    }
    if (format_ == FindingFormat::text && (is_summary_only_ || totals.findings > screenful)) {
        print_rows("file", totals.breakdown.by_file());
        print_rows("cause", totals.breakdown.by_cause());
    }
    if (format_ == FindingFormat::json) return host_.write(json_.finish(totals));
    note(summary_of(totals, is_verbose_));
    if (!totals.samples) return;
    std::string line = fmt::format("{} of {} ({}) pass through a function with a finding",
                                   totals.affected_samples, counted(*totals.samples, "sample"),
                                   percent(totals.affected_samples, *totals.samples));
    if (totals.idle_findings != 0 && format_ == FindingFormat::text && !is_verbose_)
        line += fmt::format("; -v lists the {} without samples too",
                            counted(totals.idle_findings, "finding"));
    note(line);
}

} // namespace perfplug::check
