// SPDX-License-Identifier: MIT
#include "common/runtimes/plain-interpreter.h"

namespace perfplug {

constexpr std::string_view bash_interpreter = "execute_command_internal";
extern constexpr Runtime bash = plain_interpreter<bash_interpreter>("bash", "Bash");

} // namespace perfplug
