// SPDX-License-Identifier: MIT
#pragma once

#include <set>

#include "common/plugin/host.h"
#include "plugins/check/breakdown.h"
#include "plugins/check/json.h"

namespace perfplug::check {

enum class FindingFormat : uint8_t { text, objtool, json, baseline };

struct CheckTotals {
    FunctionCounts functions;
    uint64_t files = 0, refused_files = 0, unreadable_files = 0, other_files = 0;
    uint64_t findings = 0, suppressed = 0, in_baseline = 0;
    Breakdown breakdown;
    // Only with a recording.
    std::optional<uint64_t> samples;
    uint64_t affected_samples = 0, idle_findings = 0;
};

// How many of a recording's samples pass through a finding's function.
struct SampleShare {
    uint64_t samples = 0, of = 0;
};

class FindingPrinter {
public:
    FindingPrinter(Host host, FindingFormat format);

    // Says, for the first file that uses ORC, what that means for its findings.
    void note_orc(const std::string& file);
    void print(const CheckedFile& checked, const FrameFinding& finding,
               std::optional<SampleShare> share = {});
    // What there is to say of a file besides its findings.
    void print_notes(const CheckedFile& file);
    void finish(const CheckTotals& totals);

private:
    std::string position_text(const CodePosition& position) const;
    void print_text(const std::string& file, const FrameFinding& finding,
                    std::optional<SampleShare> share);
    void print_path(const FrameFinding& finding);
    void print_rows(std::string_view title, std::span<const Breakdown::Row> rows);
    void note(const std::string& line);

    Host host_;
    FindingFormat format_;
    bool is_verbose_, is_summary_only_, demangles_;
    bool has_noted_orc_ = false;
    std::vector<std::string> baseline_lines_;
    std::set<std::pair<std::string, Hint>> hints_given_;
    JsonReport json_;
};

} // namespace perfplug::check
