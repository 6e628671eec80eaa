// SPDX-License-Identifier: MIT
#include "host/loader/plugin-list.h"

#include <fmt/format.h>

#include "common/base/file.h"
#include "common/base/sorted.h"
#include "common/base/text.h"
#include "config.h"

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

} // namespace

bool is_default_plugin(std::string_view name) {
    return default_rank(name) < std::size(default_plugins);
}

Plugin* PluginList::loaded(std::string_view name) const {
    for (const auto& plugin : plugins_)
        if (plugin->name() == name) return plugin.get();
    return nullptr;
}

Plugin& PluginList::load(const std::string& path) {
    PluginFile file(path, deep_bind_);
    Plugin* twin = loaded(file.entry().name);
    if (!twin) return *plugins_.emplace_back(std::make_unique<Plugin>(std::move(file), messages_));
    // The same file, by whatever path, has the same strings.
    if (twin->entry().name != file.entry().name)
        fail_usage("{} and {} are both named {}; load one of them", twin->path(), path,
                   twin->name());
    return *twin;
}

void PluginList::load_given(std::string_view specification) {
    const auto parts = split(specification, ',');
    if (parts.empty()) fail_usage("--plugin needs a name or a path");
    Plugin& plugin = load(path_of(parts[0]));
    for (const std::string_view setting : std::span(parts).subspan(1)) set_option(plugin, setting);
}

// A given plugin with a default one's name takes its place.
void PluginList::load_defaults(const std::vector<std::string_view>& unwanted) {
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
    sort_rows(plugins_, std::less(),
              [](const auto& plugin) { return default_rank(plugin->name()); });
}

void PluginList::load_command(const std::string& name) {
    command_ = loaded(name);
    if (const auto path = command_ ? std::nullopt : find_plugin(name)) command_ = &load(*path);
    if (!command_ || !is_command(command_->entry()))
        fail_usage("{} is no command; `perfplug --help` lists them", name);
    sort_rows(plugins_, std::less(), [&](const auto& plugin) { return plugin.get() == command_; });
}

} // namespace perfplug
