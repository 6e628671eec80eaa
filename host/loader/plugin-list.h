// SPDX-License-Identifier: MIT
// The plugins of a session: loaded, but not yet opened.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/loader/plugin.h"

namespace perfplug {

class PluginList {
public:
    PluginList(bool deep_bind, Messages& messages) : deep_bind_(deep_bind), messages_(messages) {}

    // From --plugin NAME[,KEY=VALUE...].
    void load_given(std::string_view specification);
    void load_defaults(const std::vector<std::string_view>& unwanted);
    void load_command(const std::string& name);

    // In the order in which their hooks run.
    auto begin() const { return plugins_.begin(); }
    auto end() const { return plugins_.end(); }
    size_t size() const { return plugins_.size(); }
    Plugin* command() const { return command_; }
    const std::vector<std::string_view>& missing_defaults() const { return missing_defaults_; }

private:
    Plugin* loaded(std::string_view name) const;
    Plugin& load(const std::string& path);

    bool deep_bind_;
    Messages& messages_;
    std::vector<std::unique_ptr<Plugin>> plugins_;
    Plugin* command_ = nullptr;
    std::vector<std::string_view> missing_defaults_;
};

bool is_default_plugin(std::string_view name);

} // namespace perfplug
