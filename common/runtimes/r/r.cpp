// SPDX-License-Identifier: MIT
#include "common/runtimes/plain-interpreter.h"

namespace perfplug {

constexpr std::string_view r_interpreter = "Rf_eval";
extern constexpr Runtime gnu_r = plain_interpreter<r_interpreter>("r", "R");

} // namespace perfplug
