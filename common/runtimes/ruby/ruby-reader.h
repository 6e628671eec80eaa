// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/interpreter-reader.h"

namespace perfplug::cruby {

std::unique_ptr<InterpreterReader> make_reader(const LoadedRuntime& loaded);

} // namespace perfplug::cruby
