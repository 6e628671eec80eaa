// SPDX-License-Identifier: MIT
// Looks at a file before it is loaded as a plugin. dlopen() hangs on a FIFO, dies of SIGBUS on a
// cut file, says "no such file" of one for another machine, and runs the constructors of a library
// that turns out to be no plugin.
#pragma once

#include <string>

namespace perfplug {

constexpr const char* entry_name = "perfplug_entry";

// Throws an Error if it is no plugin for this machine.
void inspect_plugin(const std::string& path);

// Throws an Error if the name is that of a script for `perf script`.
void refuse_perf_script(const std::string& path);

[[noreturn]] void refuse_without_entry(const std::string& path);

} // namespace perfplug
