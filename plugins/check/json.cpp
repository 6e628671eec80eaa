// SPDX-License-Identifier: MIT
#include "plugins/check/json.h"

#include "common/symbols/demangle.h"
#include "plugins/check/printer.h"

namespace perfplug::check {
namespace {

void add_position(JsonWriter& json, const CodePosition& position) {
    json.add({{"symbol", text_or_null(position.name)}, {"offset", position.offset}});
    json.add_address("address", position.address);
}

void add_counts(JsonWriter& json, const FunctionCounts& counts) {
    json.add({{"functions_checked", counts.checked},
              {"functions_that_call", counts.callers},
              {"functions_with_frames", counts.with_frames},
              {"not_analysed", counts.not_analysed},
              {"exempt", counts.exempt}});
}

} // namespace

std::string JsonReport::add(const std::string& file, const FrameFinding& finding,
                            const SampleShare* share) {
    json_.begin_object();
    json_.add({{"file", file},
               {"kind", wording(finding.fault).key},
               {"message", wording(finding.fault).text},
               {"detail", text_or_null(finding.detail)},
               {"function", text_or_null(finding.function)},
               {"demangled", text_or_null(demangle(finding.function.c_str()))}});
    json_.add_address("function_address", finding.function_start);
    json_.add("section", text_or_null(finding.section));
    add_position(json_, finding.position);
    json_.add({{"source", text_or_null(finding.source_file)},
               {"line", finding.line ? finding.line : json_null},
               {"hint", text_or_null(wording(finding.hint).key)}});
    if (share) json_.add("samples", share->samples);
    if (!finding.path.empty()) {
        json_.add_objects("path", finding.path, [&](const PathStep& step) {
            add_position(json_, step.position);
            json_.add("instruction", text_or_null(step.text));
        });
        json_.add("path_omitted", finding.omitted_steps);
    }
    json_.end();
    return json_.take();
}

void JsonReport::add(const CheckedFile& file) {
    files_.begin_object();
    files_.add({{"file", file.name},
                {"error", text_or_null(file.error)},
                {"skipped", text_or_null(file.report.refusal)},
                {"missing_flag", text_or_null(file.report.missing_flag)},
                {"orc", file.report.uses_orc},
                {"findings", file.report.findings.size()}});
    add_counts(files_, file.report.counts);
    files_.end();
    for (const Omission& omission : file.report.omissions) {
        omissions_.begin_object();
        omissions_.add({{"file", file.name},
                        {"reason", wording(omission.doubt).key},
                        {"message", wording(omission.doubt).text},
                        {"exempt", is_exemption(omission.doubt)}});
        add_position(omissions_, omission.position);
        omissions_.end();
    }
}

std::string JsonReport::finish(const CheckTotals& totals) {
    json_.end();
    json_.add_document("omissions", omissions_.finish());
    json_.add_document("files", files_.finish());
    json_.begin_object("summary");
    json_.add({{"findings", totals.findings},
               {"suppressed", totals.suppressed},
               {"in_baseline", totals.in_baseline}});
    json_.begin_object("causes");
    for (const Breakdown::Row& row : totals.breakdown.by_cause()) json_.add(row.key, row.findings);
    json_.end();
    add_counts(json_, totals.functions);
    json_.add({{"files_checked", totals.files},
               {"files_skipped", totals.refused_files},
               {"files_unreadable", totals.unreadable_files},
               {"other_files", totals.other_files}});
    if (totals.samples)
        json_.add({{"samples", *totals.samples}, {"samples_affected", totals.affected_samples}});
    return json_.finish();
}

} // namespace perfplug::check
