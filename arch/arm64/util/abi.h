// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/abi.h"

namespace perfplug::arm64 {

extern const Abi abi;

} // namespace perfplug::arm64
