// SPDX-License-Identifier: MIT
// Finds the function that a user means.
#pragma once

#include "common/profile/breakdown.h"

namespace perfplug {

// Without template arguments, and without a compiler's suffix such as .cold or .isra.0.
std::string plain_name(std::string_view name);

// One function's names: its own, and those of its instances and copies.
struct Found {
    std::string title;
    std::vector<std::string> names; // sorted
    std::string home{}; // the end of its binary's or script's path, if the user gave one

    bool has(const Subject& subject) const {
        return std::ranges::binary_search(names, subject.function) &&
               subject.binary.ends_with(home);
    }
    // The title, and what else was taken for it.
    std::string describe() const;
};

// `wanted` may lack namespaces and template arguments, or be cut as a table shows it, and may end
// in @FILE. Throws an Error with the nearest names if it fits no function or several. The hottest
// must come first.
Found find_function(std::span<const SubjectShare> functions, std::string_view wanted);

// The language's own view, unless --native was given or that lacks a wanted function. A name may
// be null or empty.
LanguageView view_with(const Host& host, Tallies tallies, std::span<const char* const> wanted);

} // namespace perfplug
