// SPDX-License-Identifier: MIT
// The options that every command has.
#pragma once

#include <perfplug/plugin.h>

namespace perfplug {

const perfplug_option* host_option_table();

} // namespace perfplug
