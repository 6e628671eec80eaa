// SPDX-License-Identifier: MIT
#include "host/loader/command-line.h"

#include "common/base/text.h"

namespace perfplug {
namespace {

// `help [COMMAND]` is `--help [COMMAND]`, unless a plugin has that name.
std::vector<std::string> with_help_as_option(Words words) {
    std::vector<std::string> result(words.begin(), words.end());
    if (!result.empty() && result[0] == "help" && !find_plugin("help")) result[0] = "--help";
    return result;
}

// Puts "--" before the program that a command runs, whose options are then not taken for ours.
std::vector<std::string> with_program_apart(Words words, bool deep_bind) {
    std::vector<std::string> result(words.begin(), words.end());
    Options common(host_options);
    const auto command = find_operand(words, std::array{&common});
    const auto path = command ? find_plugin(words[*command]) : std::nullopt;
    if (!path) return result;
    const PluginFile file(*path, deep_bind);
    if (!(file.entry().traits & PERFPLUG_RUNS_PROGRAM)) return result;
    Options own(file.entry().options);
    if (const auto program = find_operand(words.subspan(*command + 1), std::array{&own, &common}))
        result.insert(result.begin() + ptrdiff_t(*command + 1 + *program), "--");
    return result;
}

} // namespace

// Options are known only once their plugins are loaded, so the words are read three times: for
// --plugin, for the command, and in earnest.
CommandLine::CommandLine(Words given, bool deep_bind, Messages& messages)
    : options_(host_options), plugins_(deep_bind, messages) {
    const std::vector<std::string> words =
        with_program_apart(with_help_as_option(given), deep_bind);
    Options early(host_options);
    parse_words(words, std::array{&early}, UnknownOptions::skip);
    for (size_t i = 0; const char* specification = early.at("plugin", i); ++i)
        plugins_.load_given(specification);
    std::vector<std::string_view> unwanted;
    for (size_t i = 0; const char* names = early.at("no-plugin", i); ++i)
        for (const std::string_view name : split(names, ',')) unwanted.push_back(name);
    plugins_.load_defaults(unwanted);

    const std::string name = first_operand(words);
    lists_plugins_ = name == "plugins";
    if (std::ranges::count(unwanted, name))
        fail_usage("--no-plugin {} leaves no command to run", name);
    if (!name.empty() && !lists_plugins_) plugins_.load_command(name);

    Plugin* const command = plugins_.command();
    std::vector<Options*> tables;
    if (command) tables.push_back(&command->options());
    for (const auto& plugin : plugins_)
        if (plugin.get() != command) tables.push_back(&plugin->options());
    tables.push_back(&options_);
    const ParsedWords parsed = parse_words(words, tables, UnknownOptions::refuse);
    for (const OptionClash& clash : parsed.clashes) describe(clash);
    operands_ = parsed.operands;
    if (!operands_.empty()) operands_.erase(operands_.begin());
    if (!operands_.empty() && !(command && command->entry().operands))
        fail_usage("{} takes no operand such as {}; name a recording with -i", name, operands_[0]);
}

// Two plugins may well share a spelling, as health and bpf do --json; the host's are for all.
void CommandLine::describe(const OptionClash& clash) {
    for (const auto& plugin : plugins_)
        if (clash.winner == &plugin->options() && clash.loser == &options_ &&
            !(plugin->entry().traits & PERFPLUG_HIDES_OPTIONS))
            clashes_.push_back(
                fmt::format("{} is taken as the plugin {}'s, and not as perfplug's --{}",
                            clash.spelling, plugin->name(), clash.hidden->name));
}

std::string CommandLine::first_operand(Words words) const {
    std::vector<Options> copies;
    copies.reserve(plugins_.size() + 1);
    std::vector<Options*> tables;
    for (const auto& plugin : plugins_) tables.push_back(&copies.emplace_back(plugin->options()));
    tables.push_back(&copies.emplace_back(options_));
    const auto operands = parse_words(words, tables, UnknownOptions::skip).operands;
    return operands.empty() ? "" : operands[0];
}

} // namespace perfplug
