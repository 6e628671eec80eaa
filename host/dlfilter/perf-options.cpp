// SPDX-License-Identifier: MIT
#include "host/dlfilter/perf-options.h"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <optional>

#include "common/base/text.h"

namespace perfplug {
namespace {

enum class Use { input, shared, none };

struct Known {
    char letter;
    std::string_view name;
    size_t shortest; // the shortest prefix that perf script takes for it
    bool has_value;
    Use use = Use::none; // then it is listed only so that its value is not taken for an option
};

constexpr Known known_options[] = {
    {'i', "input", 3, true, Use::input},
    {0, "symfs", 4, true, Use::shared},
    {'k', "vmlinux", 2, true, Use::shared},
    {0, "guestkallsyms", 6, true, Use::shared},
    {0, "guestvmlinux", 6, true, Use::shared},
    {0, "inline", 3, false, Use::shared},
    {0, "no-inline", 6, false, Use::shared},
    {0, "demangle", 8, false, Use::shared},
    {0, "no-demangle", 11, false, Use::shared},
    {0, "dlarg", 3, true},
    {'F', "fields", 2, true},
    {'c', "comms", 3, true},
    {'C', "cpu", 2, true},
    {'S', "symbols", 4, true},
    {'s', "script", 2, true},
    {'g', "gen-script", 2, true},
};

std::vector<std::string> own_words() {
    std::ifstream line("/proc/self/cmdline");
    std::vector<std::string> words;
    for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
    return words;
}

// The option in a word, and its value if that is in the same word.
std::pair<const Known*, std::optional<std::string_view>> recognize(std::string_view word) {
    if (word.starts_with("--")) {
        const std::string_view name = word.substr(2, word.find('=') - 2);
        for (const Known& option : known_options)
            if (name.size() >= option.shortest && option.name.starts_with(name))
                return {&option, name.size() + 2 < word.size()
                                     ? std::optional(word.substr(name.size() + 3))
                                     : std::nullopt};
    } else if (word.starts_with('-')) {
        for (size_t i = 1; i < word.size(); ++i)
            for (const Known& option : known_options)
                if (option.letter == word[i])
                    return {&option,
                            i + 1 < word.size() ? std::optional(word.substr(i + 1)) : std::nullopt};
    }
    return {};
}

bool is_fifo(int result, const struct stat& status) {
    return result == 0 && S_ISFIFO(status.st_mode);
}

} // namespace

PerfOptions read_perf_options() {
    PerfOptions options;
    const std::vector<std::string> words = own_words();
    for (size_t i = 1; i < words.size(); ++i) {
        auto [option, value] = recognize(words[i]);
        if (!option) continue;
        if (option->has_value && !value && i + 1 < words.size()) value = words[++i];
        if (option->use == Use::input)
            options.input = value.value_or("");
        else if (option->use == Use::shared)
            options.shared.push_back(
                fmt::format("--{}{}{}", option->name, value ? "=" : "", value.value_or("")));
    }
    struct stat status {};
    if (options.input.empty())
        options.input = is_fifo(fstat(STDIN_FILENO, &status), status) ? "-" : "perf.data";
    if (options.input == "-" || is_fifo(stat(options.input.c_str(), &status), status))
        options.input.clear();
    return options;
}

} // namespace perfplug
