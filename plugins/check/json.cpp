// SPDX-License-Identifier: MIT
#include "plugins/check/json.h"

#include "common/base/text.h"
#include "common/symbols/demangle.h"

namespace perfplug::check {
namespace {

class Object {
public:
    Object& raw(std::string_view key, std::string_view json) {
        text_ += fmt::format("{}\"{}\": {}", text_.empty() ? "" : ", ", key, json);
        return *this;
    }
    Object& number(std::string_view key, uint64_t value) { return raw(key, std::to_string(value)); }
    // An empty value becomes null.
    Object& text(std::string_view key, std::string_view value) {
        return raw(key, value.empty() ? "null" : json_string(value));
    }
    // An address is a string, since a kernel's don't fit in JavaScript's numbers.
    Object& address(std::string_view key, uint64_t value) {
        return text(key, fmt::format("{:#x}", value));
    }
    Object& position(const Position& position) {
        return text("symbol", position.name)
            .number("offset", position.offset)
            .address("address", position.address);
    }
    Object& counts(const Counts& counts) {
        return number("functions_checked", counts.checked)
            .number("functions_that_call", counts.callers)
            .number("functions_with_frames", counts.with_frames)
            .number("not_analysed", counts.not_analysed)
            .number("exempt", counts.exempt);
    }
    std::string done() const { return "{" + text_ + "}"; }

private:
    std::string text_;
};

} // namespace

std::string to_json(const std::string& file, const Finding& finding, std::optional<Share> share) {
    Object object;
    object.text("file", file)
        .text("kind", wording(finding.fault).key)
        .text("message", wording(finding.fault).text)
        .text("detail", finding.detail)
        .text("function", finding.function)
        .text("demangled", demangle(finding.function.c_str()))
        .address("function_address", finding.function_start)
        .text("section", finding.section)
        .position(finding.position)
        .text("source", finding.source_file)
        .raw("line", finding.line == 0 ? "null" : std::to_string(finding.line))
        .text("hint", wording(finding.hint).key);
    if (share) object.number("samples", share->samples);
    if (!finding.path.empty()) {
        std::string steps;
        for (const PathStep& step : finding.path)
            steps += (steps.empty() ? "" : ", ") +
                     Object().position(step.position).text("instruction", step.text).done();
        object.raw("path", "[" + steps + "]").number("path_omitted", finding.omitted_steps);
    }
    return object.done();
}

std::string to_json(const std::string& file, const Omission& omission) {
    return Object()
        .text("file", file)
        .text("reason", wording(omission.doubt).key)
        .text("message", wording(omission.doubt).text)
        .raw("exempt", is_exemption(omission.doubt) ? "true" : "false")
        .position(omission.position)
        .done();
}

std::string to_json(const CheckedFile& file) {
    return Object()
        .text("file", file.name)
        .text("error", file.error)
        .text("skipped", file.report.refusal)
        .text("missing_flag", file.report.missing_flag)
        .raw("orc", file.report.uses_orc ? "true" : "false")
        .number("findings", file.report.findings.size())
        .counts(file.report.counts)
        .done();
}

std::string to_json(const Totals& totals) {
    Object object, causes;
    for (const Breakdown::Row& row : totals.breakdown.by_cause())
        causes.number(row.key, row.findings);
    object.number("findings", totals.findings)
        .number("suppressed", totals.suppressed)
        .number("in_baseline", totals.in_baseline)
        .raw("causes", causes.done())
        .counts(totals.functions)
        .number("files_checked", totals.files)
        .number("files_skipped", totals.refused_files)
        .number("files_unreadable", totals.unreadable_files)
        .number("other_files", totals.other_files);
    if (totals.samples)
        object.number("samples", *totals.samples)
            .number("samples_affected", totals.affected_samples);
    return object.done();
}

} // namespace perfplug::check
