// SPDX-License-Identifier: MIT
#include "host/options/option-parser.h"

#include "common/base/sorted.h"
#include "common/base/text.h"

namespace perfplug {
namespace {

class OptionParser {
public:
    OptionParser(Words words, std::span<Options* const> tables, UnknownOptions unknown)
        : words_(words), unknown_(unknown) {
        for (Options* table : tables)
            for (const perfplug_option* option : table->declared())
                known_.push_back({table, option});
        sort_rows(known_, std::less(),
                  [](Match each) { return each.table->has(each.option->name); });
    }

    std::vector<std::string> parse() {
        std::vector<std::string> operands;
        while (!parse_options().empty()) {
            const std::string_view word = take();
            if (word == "--") break;
            operands.emplace_back(word);
        }
        operands.insert(operands.end(), words_.begin(), words_.end());
        return operands;
    }

    const std::vector<OptionClash>& clashes() const { return clashes_; }

    // Stops at an operand or "--", and returns the words that are left.
    Words parse_options() {
        while (!words_.empty() && words_[0].starts_with('-') && words_[0] != "-" &&
               words_[0] != "--") {
            const std::string_view word = take();
            if (word.starts_with("--"))
                parse_long(word.substr(2));
            else
                parse_letters(word.substr(1));
        }
        return words_;
    }

private:
    struct Match {
        Options* table;
        const perfplug_option* option;
    };

    std::string_view take() {
        const std::string_view word = words_.front();
        words_ = words_.subspan(1);
        return word;
    }

    void complain(const std::string& problem) const {
        if (unknown_ == UnknownOptions::refuse) fail_usage("{}; see --help", problem);
    }

    template <class Predicate>
    std::vector<Match> matches(Predicate predicate) const {
        std::vector<Match> found;
        for (const Match& each : known_)
            if (predicate(*each.option)) found.push_back(each);
        return found;
    }

    // A plugin that runs another program may have an option that passes one on.
    void complain_of_unknown(const std::string& option, const std::string& word) const {
        const auto passers = matches([](const perfplug_option& each) {
            return each.value && each.value == std::string_view("OPTION");
        });
        complain(passers.empty() ? fmt::format("unknown option {}", option)
                                 : fmt::format("unknown option {}; --{}={} would pass it on",
                                               option, passers[0].option->name, word));
    }

    void set(Match match, std::optional<std::string_view> value) {
        const perfplug_option& option = *match.option;
        if (!option.value && value)
            return complain(fmt::format("--{} takes no value", option.name));
        if (option.value && !value && words_.empty())
            return complain(fmt::format("--{} needs a value: {}", option.name, option.value));
        match.table->set(option, !option.value ? "" : value ? *value : take());
    }

    void note_clashes(const std::string& spelling, std::span<const Match> found) {
        for (const Match& loser : found.subspan(1))
            clashes_.push_back({spelling, found[0].table, loser.table, loser.option});
    }

    void parse_long(std::string_view word) {
        const std::string_view name = word.substr(0, word.find('='));
        std::optional<std::string_view> value;
        if (name != word) value = word.substr(name.size() + 1);

        auto found = matches([&](const perfplug_option& option) { return option.name == name; });
        if (found.empty())
            found = matches([&](const perfplug_option& option) {
                return std::string_view(option.name).starts_with(name);
            });
        if (found.empty())
            return complain_of_unknown(fmt::format("--{}", name), fmt::format("--{}", word));
        const std::string_view full_name = found[0].option->name;
        std::string others;
        for (const Match& match : found)
            if (match.option->name != full_name)
                others += fmt::format(" or --{}", match.option->name);
        if (!others.empty())
            return complain(fmt::format("--{} could be --{}{}", name, full_name, others));
        note_clashes(fmt::format("--{}", full_name), found);
        set(found[0], value);
    }

    void parse_letters(std::string_view letters) {
        while (!letters.empty()) {
            const char letter = letters.front();
            letters.remove_prefix(1);
            const auto found = matches([&](const auto& option) { return option.letter == letter; });
            if (found.empty())
                return complain_of_unknown({'-', letter}, fmt::format("-{}{}", letter, letters));
            note_clashes(fmt::format("-{}", letter), found);
            if (found[0].option->value && !letters.empty()) return set(found[0], letters);
            set(found[0], std::nullopt);
        }
    }

    Words words_;
    std::vector<Match> known_;
    UnknownOptions unknown_;
    std::vector<OptionClash> clashes_;
};

} // namespace

ParsedWords parse_words(Words words, std::span<Options* const> tables, UnknownOptions unknown) {
    OptionParser parser(words, tables, unknown);
    return {parser.parse(), parser.clashes()};
}

std::optional<size_t> find_operand(Words words, std::span<Options* const> tables) try {
    const Words rest = OptionParser(words, tables, UnknownOptions::refuse).parse_options();
    if (rest.empty() || rest[0] == "--") return std::nullopt;
    return words.size() - rest.size();
} catch (const UsageError&) {
    return std::nullopt;
}

} // namespace perfplug
