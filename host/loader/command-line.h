// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/loader/plugin.h"

namespace perfplug {

// A command line, with the plugins that it takes to understand it loaded but not yet opened.
class CommandLine {
public:
    CommandLine(Words given, bool deep_bind, Messages& messages);

    const Options& options() const { return options_; }
    // In the order in which their hooks run.
    const std::vector<std::unique_ptr<Plugin>>& plugins() const { return plugins_; }
    Plugin* command() const { return command_; }
    const std::vector<std::string>& operands() const { return operands_; }
    const std::vector<std::string_view>& missing_defaults() const { return missing_defaults_; }
    // A sentence for each option given that both a plugin and the host have.
    const std::vector<std::string>& clashes() const { return clashes_; }
    // The one command that is no plugin's.
    bool lists_plugins() const { return lists_plugins_; }

private:
    void describe(const OptionClash& clash);
    Plugin* loaded(std::string_view name) const;
    Plugin& load(const std::string& path);
    void load_given(std::string_view specification);
    void load_defaults(const std::vector<std::string_view>& unwanted);
    void load_command(const std::string& name);
    std::string first_operand(Words words) const;

    bool deep_bind_;
    Messages& messages_;
    Options options_{host_option_table()};
    std::vector<std::unique_ptr<Plugin>> plugins_;
    Plugin* command_ = nullptr;
    std::vector<std::string> operands_, clashes_;
    std::vector<std::string_view> missing_defaults_;
    bool lists_plugins_ = false;
};

bool is_default_plugin(std::string_view name);

} // namespace perfplug
