// SPDX-License-Identifier: MIT
#pragma once

#include <string>

#include "host/loader/plugin-list.h"
#include "host/options/option-parser.h"

namespace perfplug {

// A command line, with the plugins that it takes to understand it loaded but not yet opened.
class CommandLine {
public:
    CommandLine(Words given, bool deep_bind, Messages& messages);

    const Options& options() const { return options_; }
    const PluginList& plugins() const { return plugins_; }
    Plugin* command() const { return plugins_.command(); }
    const std::vector<std::string>& operands() const { return operands_; }
    // A sentence for each option given that both a plugin and the host have.
    const std::vector<std::string>& clashes() const { return clashes_; }
    // The one command that is no plugin's.
    bool lists_plugins() const { return lists_plugins_; }

private:
    void describe(const OptionClash& clash);
    std::string first_operand(Words words) const;

    Options options_;
    PluginList plugins_;
    std::vector<std::string> operands_, clashes_;
    bool lists_plugins_ = false;
};

// For --help: of the line's command, or of perfplug as a whole.
std::string help_text(const CommandLine& line, Messages& messages);

// For `perfplug plugins`: all that can be found by name, and those that the line gave by path.
std::string plugin_listing(const CommandLine& line, Messages& messages);

} // namespace perfplug
