// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/abi.h"

namespace perfplug::powerpc {

extern const Abi abi, abi32;

} // namespace perfplug::powerpc
