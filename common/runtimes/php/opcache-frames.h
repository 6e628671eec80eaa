// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/frame-reader.h"

namespace perfplug::zend {

// Leads a walk from the code of opcache's JIT to the interpreter that jumped there.
std::unique_ptr<FrameReader> make_opcache_reader(const LoadedRuntime& loaded);

} // namespace perfplug::zend
