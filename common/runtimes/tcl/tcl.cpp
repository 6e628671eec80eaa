// SPDX-License-Identifier: MIT
#include "common/runtimes/plain-interpreter.h"

namespace perfplug {

constexpr std::string_view tcl_interpreter = "TclNRRunCallbacks";
extern constexpr Runtime tcl = plain_interpreter<tcl_interpreter>("tcl", "Tcl");

} // namespace perfplug
