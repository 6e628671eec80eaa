// SPDX-License-Identifier: MIT
// From words to options. getopt_long() can't do this: it has one table and global state, which
// inside perf is not ours, and can't say which of two plugins' spellings clash.
#pragma once

#include <optional>
#include <span>

#include "host/options/options.h"

namespace perfplug {

using Words = std::span<const std::string>;

enum class UnknownOptions { refuse, skip };

// A spelling that was used, and that two tables have.
struct OptionClash {
    std::string spelling;
    const Options *winner, *loser;
    const perfplug_option* hidden; // the loser's
};

struct ParsedWords {
    std::vector<std::string> operands;
    std::vector<OptionClash> clashes;
};

// Sets options as getopt_long() would. The first table that has a spelling gets it; an option that
// was set before this call comes last.
ParsedWords parse_words(Words words, std::span<Options* const> tables, UnknownOptions unknown);

// The index of the first operand. Nothing if there is none, or if "--" or a word that these tables
// don't explain comes before it.
std::optional<size_t> find_operand(Words words, std::span<Options* const> tables);

} // namespace perfplug
