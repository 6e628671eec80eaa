// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/abi.h"

namespace perfplug::s390 {

extern const Abi abi;

} // namespace perfplug::s390
