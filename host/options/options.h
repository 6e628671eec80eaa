// SPDX-License-Identifier: MIT
// Options: their tables, their values, and the words that give them.
#pragma once

#include <perfplug/plugin.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace perfplug {

// One table of options, the host's or a plugin's, with the values that were given.
class Options {
public:
    explicit Options(const perfplug_option* table);

    const std::vector<const perfplug_option*>& declared() const { return declared_; }
    const perfplug_option* find(std::string_view name) const;

    void set(const perfplug_option& option, std::string_view value);

    const char* at(std::string_view name, size_t index) const;
    const char* last(std::string_view name) const;
    bool has(std::string_view name) const { return last(name) != nullptr; }
    std::string text(std::string_view name) const { return has(name) ? last(name) : ""; }
    // Of two flags that undo each other, whether the last one given is `name`.
    bool overrides(std::string_view name, std::string_view opposite) const;

    // For --help.
    std::string describe() const;

private:
    struct Given {
        std::string_view name;
        std::string value;
    };

    std::vector<const perfplug_option*> declared_;
    std::vector<Given> given_;
};

const perfplug_option* host_option_table();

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

// Sets options as getopt_long() would. An earlier table wins a name, but an option that the host
// gained after ABI 1 never does.
ParsedWords parse_words(Words words, std::span<Options* const> tables, UnknownOptions unknown);

// The index of the first operand. Nothing if there is none, or if "--" or a word that these tables
// don't explain comes before it.
std::optional<size_t> find_operand(Words words, std::span<Options* const> tables);

} // namespace perfplug
