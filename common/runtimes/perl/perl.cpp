// SPDX-License-Identifier: MIT
#include "common/runtimes/plain-interpreter.h"

namespace perfplug {

constexpr std::string_view perl_interpreter = "Perl_runops_standard";
extern constexpr Runtime perl = plain_interpreter<perl_interpreter>("perl", "Perl");

} // namespace perfplug
