// SPDX-License-Identifier: MIT
#include "common/profile/name-search.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <functional>
#include <numeric>

#include "common/base/sorted.h"
#include "common/base/text.h"
#include "common/profile/labels.h"
#include "common/runtimes/runtime.h"
#include "common/terminal/fit.h"

namespace perfplug {
namespace {

constexpr size_t most_names_said = 5;

struct NoSuchFunction : Error {
    using Error::Error;
};

struct Candidate {
    std::string_view name;
    std::string shown, plain;
};

std::string lower_case(std::string_view text) {
    return absl::AsciiStrToLower({text.data(), text.size()});
}

bool ends_in_name(std::string_view name, std::string_view end) {
    if (!name.ends_with(end)) return false;
    name.remove_suffix(end.size());
    return name.empty() || std::string_view(":./*~ #\\").find(name.back()) != name.npos;
}

// Whether `cut` is `name` with ... for parts of it.
bool is_cut_from(std::string_view name, std::string_view cut) {
    size_t mark = cut.find(cut_mark);
    if (mark == cut.npos || !name.starts_with(cut.substr(0, mark))) return false;
    for (size_t found = 0; mark != cut.npos; mark = cut.find(cut_mark)) {
        if ((found = name.find(cut.substr(0, mark))) == name.npos) return false;
        name.remove_prefix(found + mark);
        cut.remove_prefix(mark + cut_mark.size());
    }
    return name.ends_with(cut);
}

// The fewest edits that turn `wanted` into some part of `name`.
size_t distance_within(std::string_view name, std::string_view wanted) {
    std::vector<size_t> edits(wanted.size() + 1);
    std::iota(edits.begin(), edits.end(), 0);
    size_t fewest = edits.back();
    for (const char letter : name) {
        for (size_t i = 1, diagonal = 0; i < edits.size(); ++i) {
            const size_t replaced = diagonal + (letter != wanted[i - 1]);
            diagonal = edits[i];
            edits[i] = std::min({replaced, edits[i] + 1, edits[i - 1] + 1});
        }
        fewest = std::min(fewest, edits.back());
    }
    return fewest;
}

// The first few that differ.
std::string listed(const auto& names) {
    constexpr size_t widest = 70;
    std::vector<std::string> said;
    for (const auto& name : names) {
        std::string text = cut_name(printable(name), widest);
        if (std::ranges::count(said, text)) continue;
        if (said.size() == most_names_said)
            return fmt::format("{} and more", fmt::join(said, ", "));
        said.push_back(std::move(text));
    }
    return fmt::format("{}", fmt::join(said, ", "));
}

[[noreturn]] void suggest(std::span<const Candidate> candidates, std::string_view wanted) {
    constexpr size_t most_compared = 200; // of a name's last letters
    const auto end_of = [&](std::string_view name) {
        return lower_case(name.substr(name.size() - std::min(name.size(), most_compared)));
    };
    const std::string sought = end_of(plain_name(wanted));
    // A slip in a whole name is likelier than one in a part of it, and a few letters are nearly a
    // part of every name.
    constexpr size_t shortest_part = 5;
    std::vector<std::pair<std::pair<size_t, bool>, std::string_view>> near;
    for (const Candidate& candidate : candidates) {
        const std::string_view name = candidate.plain;
        const std::string_view last = name.substr(name.find_last_of(":.#") + 1);
        const bool is_short = sought.size() < shortest_part;
        const size_t edits = distance_within(end_of(is_short ? last : name), sought);
        const bool is_substring = last.size() > sought.size() + edits;
        if (edits <= (is_short && is_substring ? 0 : (sought.size() + 2) / 3))
            near.push_back({{edits, is_substring}, name});
    }
    sort_rows(near, std::less(), [](const auto& entry) { return entry.first; });

    std::vector<std::string_view> names;
    for (const auto& [distance, name] : near)
        if (distance.first == near[0].first.first) names.push_back(name);
    if (!names.empty())
        throw NoSuchFunction(
            fmt::format("no sample has a function {}; the nearest are {}", wanted, listed(names)));
    for (const Candidate& candidate : candidates) names.push_back(candidate.plain);
    throw NoSuchFunction(
        fmt::format("no sample has a function {}; the hottest are {}", wanted, listed(names)));
}

// Other names have an @ too, such as malloc@plt.
std::string take_home(std::span<const SubjectShare> functions, std::string_view& wanted) {
    const size_t at = wanted.rfind('@');
    const std::string_view home = at == wanted.npos ? "" : trim(wanted.substr(at + 1));
    if (home.empty() || std::ranges::none_of(functions, [&](const SubjectShare& share) {
            return share.subject.binary.ends_with(home);
        }))
        return "";
    wanted = wanted.substr(0, at);
    return std::string(home);
}

} // namespace

std::string plain_name(std::string_view name) {
    std::string text = without_line(stable_name(without_arguments(name, 0, "")));
    for (const std::string_view end : {"::", " "}) // they came before arguments
        if (text.ends_with(end)) text.erase(text.size() - end.size());
    return text;
}

std::string Found::describe() const {
    if (names.size() == 1) return names[0];
    return names.size() <= 3 ? listed(names)
                             : fmt::format("{} ({} instances)", title, names.size());
}

Found find_function(std::span<const SubjectShare> functions, std::string_view wanted) {
    const std::string home = take_home(functions, wanted);
    std::vector<Candidate> candidates;
    for (const SubjectShare& share : functions) {
        if (!share.subject.binary.ends_with(home)) continue;
        const std::string shown = printable(share.subject.function);
        candidates.push_back({share.subject.function, shown, plain_name(shown)});
    }
    // It may have been copied from `script`, which has a perf map's names as they are.
    const std::optional<JitFunction> in_map = jit_function_named(trim(wanted));
    const std::string whole = printable(in_map ? in_map->name : trim(wanted));
    std::string_view bare = whole;
    for (const std::string_view end : {" (inlined)", "()"})
        if (bare.ends_with(end) && !bare.ends_with("operator()")) bare.remove_suffix(end.size());
    const std::string lower = lower_case(bare);

    // From the strictest way of reading it to the loosest.
    const std::function<bool(const Candidate&)> readings[] = {
        [&](const Candidate& c) { return c.shown == whole || c.shown == bare || c.plain == bare; },
        [&](const Candidate& c) { return is_cut_from(c.shown, bare); },
        [&](const Candidate& c) {
            return ends_in_name(c.plain, bare) || ends_in_name(c.shown, bare);
        },
        [&](const Candidate& c) { return ends_in_name(lower_case(c.plain), lower); },
    };
    for (const auto& fits : readings) {
        Found found{.title = {}, .names = {}, .home = home};
        std::vector<std::string_view> meanings;
        for (const Candidate& candidate : candidates) {
            if (!fits(candidate)) continue;
            found.names.emplace_back(candidate.name);
            meanings.push_back(candidate.plain);
        }
        if (meanings.empty()) continue;
        if (size_t(std::ranges::count(meanings, meanings[0])) != meanings.size())
            fail("{} could be {}; give more of the name", whole, listed(meanings));
        found.title = meanings[0];
        std::ranges::sort(found.names);
        drop_repeats(found.names);
        return found;
    }
    suggest(candidates, bare);
}

LanguageView view_with(const Host& host, Tallies tallies, std::span<const char* const> wanted) try {
    if (host.flag("native")) return LanguageView(host);
    Subjects subjects(host, {{Key::binary, Key::function}, true, false, true}, {host, tallies});
    for (const char* name : wanted)
        if (name && *name && subjects.view().folds())
            find_function(break_down(tallies, subjects, Measure::self), name);
    return subjects.view();
} catch (const NoSuchFunction&) {
    return LanguageView(host);
}

} // namespace perfplug
