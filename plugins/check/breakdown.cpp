// SPDX-License-Identifier: MIT
#include "plugins/check/breakdown.h"

#include "common/base/sorted.h"

namespace perfplug::check {
namespace {

// What is known of the reason, or else the kind of finding.
KeyedText cause_of(const FrameFinding& finding, const FileReport& report) {
    if (report.uses_orc) return {"orc", "built for the ORC unwinder, without frame pointers"};
    const std::string_view key = wording(finding.hint).key;
    switch (finding.hint) {
    case Hint::gcov: return {key, "a gcov helper"};
    case Hint::sanitizer: return {key, "a sanitizer's helper"};
    case Hint::clang_terminate: return {key, "clang's helper for terminate()"};
    case Hint::inline_assembly: return {key, "inline assembly that calls"};
    case Hint::none: break;
    }
    const bool comes_of_flags =
        finding.fault == Fault::no_frame || finding.fault == Fault::scratch_frame_pointer;
    if (comes_of_flags && !report.missing_flag.empty())
        return {"missing-flag", "built without frame pointers"};
    return wording(finding.fault);
}

std::vector<Breakdown::Row> most_first(std::vector<Breakdown::Row> rows) {
    sort_rows(rows, std::greater(), &Breakdown::Row::findings);
    return rows;
}

} // namespace

void Breakdown::add(const CheckedFile& file) {
    const std::vector<FrameFinding>& findings = file.report.findings;
    if (!findings.empty()) files_.push_back({file.name, file.name, findings.size()});
    for (const FrameFinding& finding : findings) {
        const KeyedText cause = cause_of(finding, file.report);
        Row& row = causes_[cause.key];
        if (row.findings++ == 0) row = {std::string(cause.key), std::string(cause.text), 1};
    }
}

std::vector<Breakdown::Row> Breakdown::by_file() const {
    return most_first(files_);
}

std::vector<Breakdown::Row> Breakdown::by_cause() const {
    std::vector<Row> rows;
    for (const auto& [key, row] : causes_) rows.push_back(row);
    return most_first(std::move(rows));
}

} // namespace perfplug::check
