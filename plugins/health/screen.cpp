// SPDX-License-Identifier: MIT
// The diagnosis on one screen. Causes get the rows that the rest leaves.
#include "plugins/health/screen.h"

#include <cctype>
#include <utility>

#include "common/base/text.h"
#include "common/profile/labels.h"
#include "common/terminal/fit.h"

namespace perfplug {
namespace {

constexpr size_t screen_columns = 80;
constexpr size_t screen_rows = 24;
constexpr size_t fewest_causes = 2;
constexpr size_t longest_function = 44;
constexpr std::string_view indent = "          "; // of what follows a share

size_t rows_of(std::string_view text) {
    return std::ranges::count(text, '\n');
}

// As many of the items as fit a row, after `start`.
template <class Items, class Describe>
std::string fill_row(std::string_view start, const Items& items, Describe describe) {
    constexpr std::string_view more = ", ...";
    std::string row(start);
    std::string_view separator;
    for (const auto& item : items) {
        const std::string longer = fmt::format("{}{}{}", row, separator, describe(item));
        const size_t reserved = &item == &items.back() ? 0 : more.size();
        if (width_of(longer) + reserved > screen_columns) return row.append(more) + '\n';
        row = longer;
        separator = ", ";
    }
    return row + '\n';
}

// Breaks between words, but not inside a `command`.
std::string bullet(std::string_view text) {
    std::string rows, row = "  -";
    bool in_command = false;
    for (size_t start = 0, end = 0; end <= text.size(); ++end) {
        if (end < text.size() && text[end] == '`') in_command = !in_command;
        if (end < text.size() && (text[end] != ' ' || in_command)) continue;
        const std::string_view word = text.substr(start, end - start);
        if (width_of(row) + 1 + width_of(word) > screen_columns)
            rows += std::exchange(row, "   ") + '\n';
        row += fmt::format(" {}", word);
        start = end + 1;
    }
    return rows + row + '\n';
}

std::string describe_verdicts(const StackHealth& stacks) {
    std::string text = fmt::format(
        "{} of {} {} a stack that can be trusted.\n", percent(stacks.trusted(), stacks.samples),
        stacks.describe(stacks.samples), stacks.counts_time ? "has" : "have");
    for (const VerdictWords& words : all_verdicts)
        text += fmt::format("{:>8}  {:15}{}\n",
                            percent(stacks.by_verdict[words.verdict], stacks.samples), words.label,
                            words.meaning);
    return text;
}

std::string describe_coverage(const Coverage& coverage) {
    std::string text;
    for (std::string gap : describe_gaps(coverage)) {
        gap[0] = char(std::toupper(gap[0]));
        text += gap + ".\n";
    }
    return text;
}

std::string describe_roots(const Runtimes& runtimes) {
    return fill_row("Stacks that reach a root: ", runtimes.shares, [](const RuntimeShare& share) {
        return fmt::format("{} {}", share.runtime ? share.runtime->name : "native code",
                           percent(share.rooted, share.samples));
    });
}

std::string describe_cause(const Cause& cause, uint64_t samples) {
    const std::string where = cause.module.empty() ? "" : " in " + module_label(cause.module);
    const std::string_view why = reason_words(cause.reason).why;
    std::string text = fmt::format("{:>8}  {}{}:", percent(cause.samples, samples),
                                   verdict_words(cause.verdict).label, where);
    const bool fits = width_of(text) + 1 + why.size() <= screen_columns;
    text += fits ? fmt::format(" {}\n", why) : fmt::format("\n{}{}\n", indent, why);
    if (!cause.names_functions()) return text;
    return text + fill_row(indent, cause.culprits, [&](const Culprit& culprit) {
               return fmt::format("{} {}", cut_end(printable(culprit.function), longest_function),
                                  percent(culprit.samples, samples));
           });
}

std::string describe_causes(const StackHealth& stacks, size_t rows_taken) {
    constexpr size_t heading_rows = 2;
    if (stacks.causes.empty()) return "";
    std::string text;
    size_t shown = 0;
    for (; shown < stacks.causes.size(); ++shown) {
        const std::string longer = text + describe_cause(stacks.causes[shown], stacks.samples);
        if (shown >= fewest_causes && rows_taken + heading_rows + rows_of(longer) > screen_rows)
            break;
        text = longer;
    }
    if (shown == stacks.causes.size()) return "\nCauses:\n" + text;
    return fmt::format("\nCauses ({} of {}; --json lists all):\n{}", shown, stacks.causes.size(),
                       text);
}

std::string describe_unnamed(const Diagnosis& diagnosis) {
    if (diagnosis.unnamed.empty()) return "";
    return '\n' + fill_row("No symbols: ", diagnosis.unnamed, [&](const Unnamed& unnamed) {
               return fmt::format(
                   "{} {}",
                   unnamed.module.empty() ? "unmapped addresses" : module_label(unnamed.module),
                   percent(unnamed.samples, diagnosis.stacks.samples));
           });
}

std::string describe_remedies(const std::vector<std::string>& remedies) {
    std::string text = remedies.empty() ? "" : "\nWhat to do:\n";
    for (const std::string& remedy : remedies) text += bullet(remedy);
    return text;
}

} // namespace

std::string as_screen(const Diagnosis& diagnosis) {
    if (diagnosis.stacks.samples == 0)
        return "There are no samples to judge.\n" + describe_coverage(diagnosis.coverage) +
               describe_remedies(diagnosis.remedies);
    const std::string top = describe_verdicts(diagnosis.stacks) +
                            describe_roots(diagnosis.runtimes) +
                            describe_coverage(diagnosis.coverage);
    const std::string bottom = describe_unnamed(diagnosis) + describe_remedies(diagnosis.remedies);
    return top + describe_causes(diagnosis.stacks, rows_of(top + bottom)) + bottom;
}

} // namespace perfplug
