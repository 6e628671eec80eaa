// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/interpreter-reader.h"

namespace perfplug::python {

inline constexpr std::string_view language_module = "[python]";

std::unique_ptr<InterpreterReader> read_interpreter(const LoadedRuntime& loaded);

} // namespace perfplug::python
