// SPDX-License-Identifier: MIT
#include "common/base/text.h"
#include "host/loader/command-line.h"

namespace perfplug {
namespace {

std::string printable_or_empty(const char* text) {
    return printable(text ? text : "");
}

std::vector<PluginFile> all_plugins(const CommandLine& line, Messages& messages) {
    std::vector<std::string> paths = all_plugin_paths();
    for (const auto& plugin : line.plugins())
        if (!std::ranges::count(paths, plugin->path())) paths.push_back(plugin->path());
    std::vector<PluginFile> files;
    for (const std::string& path : paths) {
        try {
            files.emplace_back(path, false);
        } catch (const Error& error) {
            messages.say(PERFPLUG_WARNING, error.what());
        }
    }
    return files;
}

std::string overview(const CommandLine& line, Messages& messages) {
    std::string text =
        "usage: perfplug COMMAND [OPTION...]\n\n"
        "Call stacks you can trust, from the perf you already have.\n\n"
        "Commands (each has its own --help):\n";
    for (const PluginFile& file : all_plugins(line, messages))
        if (const perfplug_plugin& entry = file.entry(); is_command(entry))
            text += fmt::format("  {:12} {}\n", printable_or_empty(entry.name),
                                printable_or_empty(entry.summary));
    return text + fmt::format("  {:12} {}\n", "plugins", "list the plugins and their options");
}

std::string command_help(Plugin& command) {
    const perfplug_plugin& entry = command.entry();
    const std::string options = command.options().describe();
    return fmt::format("usage: perfplug {} [OPTION...]{}{}\n\n{}\n{}{}",
                       printable_or_empty(entry.name), entry.operands ? " " : "",
                       printable_or_empty(entry.operands), printable_or_empty(entry.summary),
                       options.empty() ? "" : "\nOptions:\n", options);
}

} // namespace

std::string help_text(const CommandLine& line, Messages& messages) {
    std::string text = line.command() ? command_help(*line.command()) : overview(line, messages);
    for (const auto& plugin : line.plugins())
        if (!is_command(plugin->entry()) && !plugin->options().declared().empty())
            text += fmt::format("\nOptions of the {} plugin:\n{}", printable(plugin->name()),
                                plugin->options().describe());
    return text + "\nCommon options:\n" +
           line.options().describe(line.command() ? &line.command()->options() : nullptr);
}

std::string plugin_listing(const CommandLine& line, Messages& messages) {
    std::string text;
    for (const PluginFile& file : all_plugins(line, messages)) {
        const perfplug_plugin& entry = file.entry();
        text += fmt::format("{}{} {}{}{}\n  {}\n  {}\n{}", text.empty() ? "" : "\n",
                            printable_or_empty(entry.name), printable_or_empty(entry.version),
                            is_command(entry) ? ", a command" : "",
                            is_default_plugin(entry.name) ? ", on by default" : "",
                            printable_or_empty(entry.summary), printable(file.path()),
                            Options(entry.options).describe());
    }
    return text;
}

} // namespace perfplug
