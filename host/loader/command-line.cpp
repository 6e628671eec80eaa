// SPDX-License-Identifier: MIT
#include "host/loader/command-line.h"

#include <fmt/format.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "config.h"
#include "host/loader/plugin-inspection.h"

namespace perfplug {
namespace {

constexpr std::string_view default_plugins[] = {
    "callchain",
    "unwind",
#ifdef HAVE_LIBBPF
    "bpf",
#endif
#ifdef HAVE_LIBTRACEEVENT
    "tracepoint",
#endif
};

size_t default_rank(std::string_view name) {
    return std::ranges::find(default_plugins, name) - std::begin(default_plugins);
}

std::string path_of(std::string_view name_or_path) {
    std::string name(name_or_path);
    if (name.find('/') != std::string::npos) return name;
    if (auto path = find_plugin(name)) return *path;
    refuse_perf_script(name);
    const bool is_here = is_regular_file(name) || is_regular_file(name + ".so");
    fail("no plugin named {} in {}; {}", name, fmt::join(plugin_folders(), " or "),
         is_here ? "a path needs a slash, as in ./NAME.so" : "`perfplug plugins` lists them");
}

void set_option(Plugin& plugin, std::string_view setting) {
    const std::string_view key = setting.substr(0, setting.find('='));
    const perfplug_option* option = plugin.options().find(trim(key));
    if (!option) {
        std::vector<std::string_view> names;
        for (const perfplug_option* known : plugin.options().declared())
            names.emplace_back(known->name);
        if (names.empty()) names.emplace_back("none");
        fail_usage("the plugin {} has no option {}; it has {}", plugin.name(), key,
                   fmt::join(names, ", "));
    }
    const bool has_value = key != setting;
    if (has_value != (option->value != nullptr))
        fail_usage("the option {} of the plugin {} {}", key, plugin.name(),
                   has_value ? "takes no value" : "needs a value, as in KEY=VALUE");
    plugin.options().set(*option, has_value ? trim(setting.substr(key.size() + 1)) : "");
}

// `help [COMMAND]` is `--help [COMMAND]`, unless a plugin has that name.
std::vector<std::string> with_help_as_option(Words words) {
    std::vector<std::string> result(words.begin(), words.end());
    if (!result.empty() && result[0] == "help" && !find_plugin("help")) result[0] = "--help";
    return result;
}

// Puts "--" before the program that a command runs, whose options are then not taken for ours.
std::vector<std::string> with_program_apart(Words words, bool deep_bind) {
    std::vector<std::string> result(words.begin(), words.end());
    Options common(host_option_table());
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

bool is_default_plugin(std::string_view name) {
    return default_rank(name) < std::size(default_plugins);
}

// Options are known only once their plugins are loaded, so the words are read three times: for
// --plugin, for the command, and in earnest.
CommandLine::CommandLine(Words given, bool deep_bind, Messages& messages)
    : deep_bind_(deep_bind), messages_(messages) {
    const std::vector<std::string> words =
        with_program_apart(with_help_as_option(given), deep_bind);
    Options early(host_option_table());
    parse_words(words, std::array{&early}, UnknownOptions::skip);
    for (size_t i = 0; const char* specification = early.at("plugin", i); ++i)
        load_given(specification);
    std::vector<std::string_view> unwanted;
    for (size_t i = 0; const char* names = early.at("no-plugin", i); ++i)
        for (const std::string_view name : split(names, ',')) unwanted.push_back(name);
    load_defaults(unwanted);

    const std::string command = first_operand(words);
    lists_plugins_ = command == "plugins";
    if (std::ranges::count(unwanted, command))
        fail_usage("--no-plugin {} leaves no command to run", command);
    if (!command.empty() && !lists_plugins_) load_command(command);

    std::vector<Options*> tables;
    if (command_) tables.push_back(&command_->options());
    tables.push_back(&options_);
    for (const auto& plugin : plugins_)
        if (plugin.get() != command_) tables.push_back(&plugin->options());
    const ParsedWords parsed = parse_words(words, tables, UnknownOptions::refuse);
    for (const OptionClash& clash : parsed.clashes) describe(clash);
    operands_ = parsed.operands;
    if (!operands_.empty()) operands_.erase(operands_.begin());
    if (!operands_.empty() && !(command_ && command_->entry().operands))
        fail_usage("{} takes no operand such as {}; name a recording with -i", command,
                   operands_[0]);
}

// Two plugins may well share a spelling, as health and bpf do --json; the host's are for all.
void CommandLine::describe(const OptionClash& clash) {
    for (const auto& plugin : plugins_) {
        if (clash.winner == &options_ && clash.loser == &plugin->options())
            clashes_.push_back(fmt::format(
                "{0} is taken as perfplug's, though the plugin {1} has it too; for that one, give "
                "--plugin {2},{3}{4}",
                clash.spelling, plugin->name(), plugin->path(), clash.hidden->name,
                clash.hidden->value ? "=VALUE" : ""));
        else if (clash.winner == &plugin->options() && clash.loser == &options_ &&
                 !(plugin->entry().traits & PERFPLUG_HIDES_OPTIONS))
            clashes_.push_back(
                fmt::format("{} is taken as the plugin {}'s, and not as perfplug's --{}",
                            clash.spelling, plugin->name(), clash.hidden->name));
    }
}

Plugin* CommandLine::loaded(std::string_view name) const {
    for (const auto& plugin : plugins_)
        if (plugin->name() == name) return plugin.get();
    return nullptr;
}

Plugin& CommandLine::load(const std::string& path) {
    PluginFile file(path, deep_bind_);
    Plugin* twin = loaded(file.entry().name);
    if (!twin) return *plugins_.emplace_back(std::make_unique<Plugin>(std::move(file), messages_));
    // The same file, by whatever path, has the same strings.
    if (twin->entry().name != file.entry().name)
        fail_usage("{} and {} are both named {}; load one of them", twin->path(), path,
                   twin->name());
    return *twin;
}

void CommandLine::load_given(std::string_view specification) {
    const auto parts = split(specification, ',');
    if (parts.empty()) fail_usage("--plugin needs a name or a path");
    Plugin& plugin = load(path_of(parts[0]));
    for (const std::string_view setting : std::span(parts).subspan(1)) set_option(plugin, setting);
}

// A given plugin with a default one's name takes its place.
void CommandLine::load_defaults(const std::vector<std::string_view>& unwanted) {
    for (const std::string_view name : unwanted) {
        if (!is_default_plugin(name) && !loaded(name) && !find_plugin(name))
            fail_usage("--no-plugin {}: no such plugin; the default ones are {}", name,
                       fmt::join(default_plugins, ", "));
        std::erase_if(plugins_, [&](const auto& plugin) { return plugin->name() == name; });
    }
    for (const std::string_view name : default_plugins) {
        if (loaded(name) || std::ranges::count(unwanted, name)) continue;
        if (const auto path = find_plugin(name))
            load(*path);
        else
            missing_defaults_.push_back(name);
    }
    std::ranges::stable_sort(plugins_, {},
                             [](const auto& plugin) { return default_rank(plugin->name()); });
}

void CommandLine::load_command(const std::string& name) {
    command_ = loaded(name);
    if (const auto path = command_ ? std::nullopt : find_plugin(name)) command_ = &load(*path);
    if (!command_ || !is_command(command_->entry()))
        fail_usage("{} is no command; `perfplug --help` lists them", name);
    std::ranges::stable_sort(plugins_, {},
                             [&](const auto& plugin) { return plugin.get() == command_; });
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
