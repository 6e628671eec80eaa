// SPDX-License-Identifier: MIT
// The options that every command has.
#pragma once

#include <perfplug/plugin.h>

namespace perfplug {

const perfplug_option* host_option_table();

// Those that came after ABI 1 give way to any spelling that worked before.
bool is_late_host_option(const perfplug_option* option);

} // namespace perfplug
