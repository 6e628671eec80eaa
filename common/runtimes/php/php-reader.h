// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/interpreter-reader.h"

namespace perfplug::zend {

std::unique_ptr<InterpreterReader> make_reader(const LoadedRuntime& loaded);

} // namespace perfplug::zend
