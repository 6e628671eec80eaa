// SPDX-License-Identifier: MIT
#pragma once

#include <set>

#include "common/plugin/host.h"
#include "plugins/check/file-checker.h"

namespace perfplug::check {

enum class Format : uint8_t { text, objtool, json };

struct Totals {
    Counts functions;
    uint64_t files = 0, refused_files = 0, unreadable_files = 0, other_files = 0;
    uint64_t findings = 0, suppressed = 0;
    // Only with a recording.
    std::optional<uint64_t> samples;
    uint64_t affected_samples = 0, idle_findings = 0;
};

// How many of a recording's samples pass through a finding's function.
struct Share {
    uint64_t samples = 0, of = 0;
};

class Printer {
public:
    Printer(Host host, Format format);

    void print(const std::string& file, const Finding& finding, std::optional<Share> share = {});
    // What there is to say of a file besides its findings.
    void print_notes(const CheckedFile& file);
    void finish(const Totals& totals);

private:
    std::string place_text(const Place& place) const;
    void print_text(const std::string& file, const Finding& finding, std::optional<Share> share);
    void print_path(const Finding& finding);
    void note(const std::string& line);

    Host host_;
    Format format_;
    bool is_verbose_, demangles_;
    std::set<std::pair<std::string, Hint>> hints_given_;
    // JSON's findings are written as they come, and its other lists at the end.
    bool has_json_started_ = false;
    std::string json_files_, json_omissions_;
};

} // namespace perfplug::check
