// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/abi.h"

namespace perfplug::x86 {

extern const Abi abi;

} // namespace perfplug::x86
