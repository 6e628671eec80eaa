// SPDX-License-Identifier: MIT
// perfplug check: finds the functions that break frame-pointer stacks. See docs/check.md.

#include "common/base/text.h"
#include "common/plugin/define-plugin.h"
#include "plugins/check/baseline.h"
#include "plugins/check/ranking.h"
#include "plugins/check/suppressions.h"

namespace perfplug::check {
namespace {

// The reports of a batch wait in memory until all are done, so that they are printed in order.
constexpr size_t inputs_per_thread = 16;

FindingFormat format_of(const Host& host) {
    const char* given = host.option("format");
    const std::string_view name = given ? given : "text";
    if (name == "text") return FindingFormat::text;
    if (name == "objtool") return FindingFormat::objtool;
    if (name == "json") return FindingFormat::json;
    if (name == "baseline") return FindingFormat::baseline;
    fail_usage("--format {}: choose text, objtool, json or baseline", name);
}

class Check {
public:
    explicit Check(Host host) : host_(host), printer_(host, format_of(host)) {
        options_.wants_paths = host.flag("disassemble");
        options_.wants_lines =
            format_of(host) == FindingFormat::text || format_of(host) == FindingFormat::json;
        if (host.flag("summary") && format_of(host) != FindingFormat::text)
            fail_usage("--summary goes only with --format text");
        places_ = SearchPlaces::from_options([&](const char* name) {
            const std::vector<std::string_view> values = host.options(name);
            return std::vector<std::string>(values.begin(), values.end());
        });
        for (const std::string_view path : host.options("suppress"))
            suppressions_.read(std::string(path));
        for (const std::string_view path : host.options("baseline"))
            baseline_.read(std::string(path));
    }

    void command(Operands operands) {
        // Stock perf doesn't pass its -i on to a dlfilter. It is the one host that has no
        // registers.
        has_recording_ =
            host_.flag("input") || (operands.empty() && !host_.can(PERFPLUG_REGISTERS));
        if (has_recording_ != operands.empty())
            fail_usage("check takes either files and folders, or a recording with -i");
        if (has_recording_) return host_.read();

        const std::vector<InputPath> inputs = list_inputs(operands);
        check_all(inputs, [&](const CheckedFile& file) {
            if (file.report.uses_orc) printer_.note_orc(file.name);
            for (const FrameFinding& finding : file.report.findings) printer_.print(file, finding);
            printer_.print_notes(file);
        });
        if (totals_.other_files == inputs.size())
            fail("found no binaries in {}{}", operands.front(),
                 operands.size() > 1 ? " or the rest" : "");
    }

    void finish(const perfplug_profile& profile) {
        if (!has_recording_) return;
        const Ranking ranking(host_, profile, places_);
        if (!ranking.first_with_orc().empty()) printer_.note_orc(ranking.first_with_orc());
        std::vector<CheckedFile> files;
        check_all(ranking.inputs(), [&](CheckedFile& file) { files.push_back(std::move(file)); });
        if (files.size() != ranking.inputs().size())
            fail("a binary of the recording changed while it was being read");
        for (const std::string& name : ranking.absent()) {
            files.emplace_back().name = name;
            files.back().report.refusal = "the recorded file is missing or has changed";
            count(files.back());
        }

        for (const Ranking::RankedFinding& ranked : ranking.rank(files, totals_))
            printer_.print(*ranked.file, *ranked.finding,
                           SampleShare{ranked.samples, totals_.samples.value_or(0)});
        for (const CheckedFile& file : files) printer_.print_notes(file);
    }

    int report() {
        for (const std::string& origin : suppressions_.unused())
            host_.say(PERFPLUG_NOTE, "{}: matches no finding", origin);
        if (const size_t gone = baseline_.unused())
            host_.say(PERFPLUG_NOTE,
                      "{} of the baseline not found again; --format baseline renews it",
                      counted(gone, "finding"));
        const std::string excuse = why_nothing_was_checked();
        if (!excuse.empty()) host_.say(PERFPLUG_WARNING, "nothing was checked; {}", excuse);
        if (totals_.files + totals_.refused_files != 0 || totals_.unreadable_files == 0 ||
            format_of(host_) == FindingFormat::json)
            printer_.finish(totals_);
        const bool is_clean = totals_.findings == 0 || format_of(host_) == FindingFormat::baseline;
        const bool passes = is_clean && totals_.unreadable_files == 0 && excuse.empty();
        return passes ? PERFPLUG_OK : PERFPLUG_FINDINGS;
    }

private:
    // Returns nothing if something was checked. Code without any calls passes, but code whose calls
    // could not be judged doesn't.
    std::string why_nothing_was_checked() const {
        if (has_judged_call_ || totals_.findings != 0) return {};
        if (!first_omission_.empty()) return first_omission_;
        if (totals_.functions.checked + totals_.functions.not_analysed != 0) return {};
        if (!first_refusal_.empty() || totals_.unreadable_files != 0) return first_refusal_;
        return has_recording_ ? "no sample is in a binary that needs frame pointers"
                              : "there is no function that needs a frame";
    }

    // The threads divide the inputs among them, or the functions if there is only one input.
    template <class Take>
    void check_all(std::span<const InputPath> inputs, const Take& take) {
        CheckOptions options = options_;
        if (inputs.size() == 1)
            options.in_parallel = [this](size_t count, const auto& work) {
                host_.run_in_parallel(count, [&](size_t item, unsigned) { work(item); });
            };
        while (!inputs.empty()) {
            std::vector<CheckedInput> batch(
                std::min(inputs.size(), inputs_per_thread * host_.thread_count()));
            host_.run_in_parallel(batch.size(), [&](size_t index, unsigned) {
                batch[index] = check_input(inputs[index], options, places_);
            });
            inputs = inputs.subspan(batch.size());
            for (CheckedInput& input : batch) {
                for (const std::string& text : input.warnings)
                    host_.say(PERFPLUG_WARNING, "{}", text);
                totals_.other_files += !input.is_binary;
                for (CheckedFile& file : input.files) {
                    totals_.suppressed += suppressions_.apply(file.name, file.report.findings);
                    totals_.in_baseline += baseline_.apply(file.name, file.report.findings);
                    count(file);
                    take(file);
                }
            }
        }
    }

    void count(const CheckedFile& file) {
        if (!file.error.empty()) {
            host_.say(PERFPLUG_WARNING, "{}", file.error);
            ++totals_.unreadable_files;
        } else if (!file.report.refusal.empty()) {
            if (totals_.refused_files++ == 0)
                first_refusal_ = file.name + ": " + file.report.refusal;
        } else {
            ++totals_.files;
        }
        has_judged_call_ |= file.report.has_judged_call;
        for (const Omission& omission : file.report.omissions)
            if (first_omission_.empty() && !is_exemption(omission.doubt) &&
                omission.doubt != Doubt::open_end)
                first_omission_ =
                    fmt::format("{}: {}+{:#x}: {}", file.name, omission.position.name,
                                omission.position.offset, wording(omission.doubt).text);
        totals_.breakdown.add(file);
        totals_.functions += file.report.counts;
        totals_.findings += file.report.findings.size();
    }

    Host host_;
    FindingPrinter printer_;
    CheckOptions options_;
    SearchPlaces places_;
    Suppressions suppressions_;
    Baseline baseline_;
    bool has_recording_ = false, has_judged_call_ = false;
    CheckTotals totals_;
    std::string first_refusal_, first_omission_;
};

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "format", "NAME", "text (default), objtool, json or baseline"),
    PERFPLUG_OPTION(0, "summary", nullptr, "only count the findings, by file and by cause"),
    PERFPLUG_OPTION(0, "baseline", "FILE",
                    "accept the findings that --format baseline wrote to it"),
    PERFPLUG_OPTION(0, "disassemble", nullptr, "show the path that leads to each finding"),
    PERFPLUG_OPTION(0, "suppress", "FILE",
                    "accept the findings that its [FILE:]FUNCTION globs match"),
    PERFPLUG_END_OF_OPTIONS,
};

} // namespace
} // namespace perfplug::check

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::check::Check>({
    .name = "check",
    .summary = "find the functions that break frame-pointer stacks",
    .operands = "FILE...",
    .options = perfplug::check::options,
});
