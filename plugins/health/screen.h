// SPDX-License-Identifier: MIT
#pragma once

#include "common/advice/diagnosis.h"

namespace perfplug {

std::string as_screen(const Diagnosis& diagnosis);

} // namespace perfplug
