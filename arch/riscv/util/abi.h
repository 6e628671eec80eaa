// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/abi.h"

namespace perfplug::riscv {

extern const Abi abi;

} // namespace perfplug::riscv
