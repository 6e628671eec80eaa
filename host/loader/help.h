// SPDX-License-Identifier: MIT
#pragma once

#include <string>

#include "host/loader/command-line.h"

namespace perfplug {

// For --help: of the line's command, or of perfplug as a whole.
std::string help_text(const CommandLine& line, Messages& messages);

// For `perfplug plugins`: all that can be found by name, and those that the line gave by path.
std::string plugin_listing(const CommandLine& line, Messages& messages);

} // namespace perfplug
