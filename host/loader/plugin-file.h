// SPDX-License-Identifier: MIT
// Finding and loading plugin files.
#pragma once

#include <dlfcn.h>
#include <perfplug/plugin.h>

#include <optional>
#include <string>
#include <vector>

#include "common/base/handle.h"

namespace perfplug {

class PluginFile {
public:
    // Throws an Error if it is no plugin that we can run.
    PluginFile(std::string path, bool deep_bind);

    const std::string& path() const { return path_; }
    // Hooks that the plugin's ABI didn't have yet are null.
    const perfplug_plugin& entry() const { return entry_; }

private:
    std::string path_;
    Handle<void, dlclose> library_;
    perfplug_plugin entry_{};
};

// Throws an Error if the name is that of a script for `perf script`.
void refuse_perf_script(const std::string& path);

inline bool is_command(const perfplug_plugin& entry) {
    return entry.command || entry.report;
}

// $PERFPLUG_PLUGIN_PATH, then the installed folders.
std::vector<std::string> plugin_folders();

std::optional<std::string> find_plugin(std::string_view name);

// The file that each name stands for, sorted by name.
std::vector<std::string> all_plugin_paths();

} // namespace perfplug
