// SPDX-License-Identifier: MIT
#include "plugins/check/suppressions.h"

#include <fnmatch.h>

#include "common/base/text.h"
#include "common/symbols/demangle.h"
#include "plugins/check/text-file.h"

namespace perfplug::check {
namespace {

constexpr uint64_t largest_file = 16 << 20;

bool matches(const std::string& pattern, const std::string& text) {
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

// As it was given, or without its folders; a member of an archive also by either half of its name.
bool matches_file(const std::string& pattern, const std::string& file) {
    const auto matches_path = [&](std::string_view path) {
        return matches(pattern, std::string(path)) ||
               matches(pattern, std::string(base_name(path)));
    };
    const size_t open = file.rfind('(');
    if (open == file.npos || !file.ends_with(')')) return matches_path(file);
    return matches_path(file) || matches_path(file.substr(0, open)) ||
           matches_path(file.substr(open + 1, file.size() - open - 2));
}

// The first colon that is neither half of C++'s :: nor inside brackets.
size_t find_separator(std::string_view line) {
    for (size_t at = 0; at < line.size() && line[at] != '<'; ++at) {
        if (line[at] == '[') at = std::min(line.find(']', at), line.size() - 1);
        if (line.substr(at).starts_with("::"))
            ++at;
        else if (line[at] == ':')
            return at;
    }
    return line.npos;
}

// A name that was pasted from a warning still has its "+0x7" or "()+0x7".
std::string_view without_place(std::string_view function) {
    function = function.substr(0, function.rfind("+0x"));
    if (function.ends_with("()") && !function.ends_with("operator()")) function.remove_suffix(2);
    return function;
}

} // namespace

void Suppressions::read(const std::string& path) {
    for_each_line(path, largest_file, [&](unsigned number, std::string_view line) {
        // A lambda's name has a # too, but not after a space.
        line = trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));

        const size_t colon = find_separator(line);
        Pattern& pattern = patterns_.emplace_back();
        if (colon != line.npos) pattern.file = trim(line.substr(0, colon));
        pattern.function = without_place(trim(line.substr(colon + 1)));
        pattern.origin = fmt::format("{}:{}: {}", path, number, line);
        if (pattern.function.empty())
            fail("{}: no function; write FILE:* for all of a file", pattern.origin);
    });
}

size_t Suppressions::apply(const std::string& file, std::vector<FrameFinding>& findings) {
    if (findings.empty()) return 0;
    std::vector<Pattern*> relevant;
    for (Pattern& pattern : patterns_)
        if (pattern.file.empty() || matches_file(pattern.file, file)) relevant.push_back(&pattern);
    if (relevant.empty()) return 0;

    return std::erase_if(findings, [&](const FrameFinding& finding) {
        const std::string readable = demangle(finding.function.c_str());
        bool is_accepted = false;
        for (Pattern* pattern : relevant)
            if (matches(pattern->function, finding.function) ||
                (readable != finding.function && matches(pattern->function, readable)))
                is_accepted = pattern->is_used = true;
        return is_accepted;
    });
}

std::vector<std::string> Suppressions::unused() const {
    std::vector<std::string> origins;
    for (const Pattern& pattern : patterns_)
        if (!pattern.is_used) origins.push_back(pattern.origin);
    return origins;
}

} // namespace perfplug::check
