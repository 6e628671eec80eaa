// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/abi.h"

namespace perfplug::ia32 {

extern const Abi abi;

} // namespace perfplug::ia32
