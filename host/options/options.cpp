// SPDX-License-Identifier: MIT
#include "host/options/options.h"

#include "common/base/text.h"

namespace perfplug {
namespace {

constexpr perfplug_option host_options[] = {
    PERFPLUG_OPTION('i', "input", "FILE", "the recording (default: perf.data, or a piped stdin)"),
    PERFPLUG_OPTION('o', "output", "FILE", "write the result here instead of to stdout"),
    PERFPLUG_OPTION(0, "symfs", "DIR[,flat]",
                    "look for binaries only below this folder, or right in it"),
    PERFPLUG_OPTION(0, "search-path", "DIR",
                    "look for binaries and debug files here too; repeatable"),
    PERFPLUG_OPTION(0, "buildid-dir", "DIR", "perf's build-id cache (default: as perf has it)"),
    PERFPLUG_OPTION(0, "kallsyms", "FILE", "the recorded kernel's /proc/kallsyms"),
    PERFPLUG_OPTION('k', "vmlinux", "FILE", "the recorded kernel"),
    PERFPLUG_OPTION(0, "guestkallsyms", "FILE", "a virtual machine's /proc/kallsyms"),
    PERFPLUG_OPTION(0, "guestvmlinux", "FILE", "a virtual machine's kernel"),
    PERFPLUG_OPTION(0, "inline", nullptr, "show inlined functions (default)"),
    PERFPLUG_OPTION(0, "no-inline", nullptr, "don't"),
    PERFPLUG_OPTION(0, "demangle", nullptr, "demangle C++ and Rust names (default)"),
    PERFPLUG_OPTION(0, "no-demangle", nullptr, "don't"),
    PERFPLUG_OPTION('c', "comms", "NAME,...", "only threads with these names"),
    PERFPLUG_OPTION(0, "pid", "PID,...", "only these processes"),
    PERFPLUG_OPTION(0, "tid", "TID,...", "only these threads"),
    PERFPLUG_OPTION('C', "cpu", "CPU,...", "only these CPUs, such as 0,4-7"),
    PERFPLUG_OPTION('d', "dsos", "FILE,...", "only samples taken in these binaries"),
    PERFPLUG_OPTION('S', "symbols", "NAME,...", "only samples taken in these functions"),
    PERFPLUG_OPTION(0, "time", "RANGE", "only START,STOP in seconds, 10%-20% or 10%/2"),
    PERFPLUG_OPTION('e', "event", "NAME,...", "only these events"),
    PERFPLUG_OPTION(0, "focus", "REGEX", "only stacks through such a function, file or binary"),
    PERFPLUG_OPTION(0, "ignore", "REGEX", "no stacks through such a function, file or binary"),
    PERFPLUG_OPTION(0, "weight", "KIND", "period (default), samples, or one that a plugin offers"),
    PERFPLUG_OPTION(0, "plugin", "NAME[,KEY=VALUE...]", "load a plugin, by name or path"),
    PERFPLUG_OPTION(0, "no-plugin", "NAME", "leave out a default plugin"),
    PERFPLUG_OPTION('j', "jobs", "N", "use at most N threads"),
    PERFPLUG_OPTION(0, "max-memory", "MIB",
                    "the limit on stacks, maps and binaries in memory (default: 4096)"),
    PERFPLUG_OPTION('f', "force", nullptr, "let -o replace a recording or a read-only file"),
    PERFPLUG_OPTION('v', "verbose", nullptr, "say more"),
    PERFPLUG_OPTION('q', "quiet", nullptr, "say only warnings and errors"),
    PERFPLUG_OPTION('h', "help", nullptr, "show this help"),
    PERFPLUG_OPTION(0, "version", nullptr, "show the version"),
    PERFPLUG_END_OF_OPTIONS,
};

// These came after ABI 1, so they give way to any spelling that worked before.
bool is_late_host_option(const perfplug_option* option) {
    constexpr std::string_view late[] = {"search-path",  "buildid-dir", "guestkallsyms",
                                         "guestvmlinux", "focus",       "ignore"};
    return std::ranges::count(late, std::string_view(option->name)) &&
           std::ranges::any_of(host_options, [&](const auto& own) { return &own == option; });
}

class Parser {
public:
    Parser(Words words, std::span<Options* const> tables, UnknownOptions unknown)
        : words_(words), tables_(tables), unknown_(unknown) {}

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
        for (Options* table : tables_)
            for (const perfplug_option* option : table->declared())
                if (predicate(*option)) found.push_back({table, option});
        std::ranges::stable_sort(found, {},
                                 [](Match each) { return is_late_host_option(each.option); });
        return found;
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
        if (found.empty()) found = matches_of_prefix(name);
        if (found.empty()) return complain(fmt::format("unknown option --{}", name));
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

    std::vector<Match> matches_of_prefix(std::string_view prefix) const {
        auto found = matches([&](const perfplug_option& option) {
            return std::string_view(option.name).starts_with(prefix);
        });
        if (!found.empty() && !is_late_host_option(found[0].option))
            std::erase_if(found, [](Match each) { return is_late_host_option(each.option); });
        return found;
    }

    void parse_letters(std::string_view letters) {
        while (!letters.empty()) {
            const char letter = letters.front();
            letters.remove_prefix(1);
            const auto found = matches([&](const auto& option) { return option.letter == letter; });
            if (found.empty()) return complain(fmt::format("unknown option -{}", letter));
            note_clashes(fmt::format("-{}", letter), found);
            if (found[0].option->value && !letters.empty()) return set(found[0], letters);
            set(found[0], std::nullopt);
        }
    }

    Words words_;
    std::span<Options* const> tables_;
    UnknownOptions unknown_;
    std::vector<OptionClash> clashes_;
};

} // namespace

const perfplug_option* host_option_table() {
    return host_options;
}

Options::Options(const perfplug_option* table) {
    // Steps by each entry's own size, which a later ABI may have grown.
    for (const perfplug_option* option = table;
         option && option->size >= sizeof *option && option->name;
         option = reinterpret_cast<const perfplug_option*>(reinterpret_cast<const char*>(option) +
                                                           option->size))
        declared_.push_back(option);
}

const perfplug_option* Options::find(std::string_view name) const {
    for (const perfplug_option* option : declared_)
        if (option->name == name) return option;
    return nullptr;
}

void Options::set(const perfplug_option& option, std::string_view value) {
    given_.push_back({option.name, std::string(value)});
}

const char* Options::at(std::string_view name, size_t index) const {
    for (const Given& given : given_)
        if (given.name == name && index-- == 0) return given.value.c_str();
    return nullptr;
}

const char* Options::last(std::string_view name) const {
    return at(name, std::ranges::count(given_, name, &Given::name) - 1);
}

bool Options::overrides(std::string_view name, std::string_view opposite) const {
    bool result = false;
    for (const Given& given : given_)
        if (given.name == name || given.name == opposite) result = given.name == name;
    return result;
}

std::string Options::describe() const {
    constexpr size_t column = 24;
    std::string text;
    for (const perfplug_option* option : declared_) {
        std::string form = option->letter ? fmt::format("-{}, ", option->letter) : "    ";
        form += fmt::format("--{} {}", option->name, option->value ? option->value : "");
        if (trim(form).size() > column) form += '\n' + std::string(column + 2, ' ');
        text += fmt::format("  {:{}} {}\n", form, column, option->help ? option->help : "");
    }
    return text;
}

ParsedWords parse_words(Words words, std::span<Options* const> tables, UnknownOptions unknown) {
    Parser parser(words, tables, unknown);
    return {parser.parse(), parser.clashes()};
}

std::optional<size_t> find_operand(Words words, std::span<Options* const> tables) try {
    const Words rest = Parser(words, tables, UnknownOptions::refuse).parse_options();
    if (rest.empty() || rest[0] == "--") return std::nullopt;
    return words.size() - rest.size();
} catch (const UsageError&) {
    return std::nullopt;
}

} // namespace perfplug
